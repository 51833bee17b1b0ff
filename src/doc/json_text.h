/* Compact JSON in memory: request bodies, and objects that are kept for later. */
#ifndef DOC_JSON_TEXT_H
#define DOC_JSON_TEXT_H

#include "doc/json_parser.h"
#include "doc/tree.h"

/* Part of a JSON string: text that stands for itself, and the escape after it, which may be "". */
struct json_piece {
    struct str plain;
    char escape[12];
};

/* Takes the next piece off `rest`. `barred` is escaped even if JSON does not ask for that. */
struct json_piece json_take_piece(struct str *rest, char barred);

void json_add_string(struct text *text, struct str chars);

/* A NULL value is written as null. */
void json_add_value(struct text *text, const struct value *value);

/* Those of a map, into a map that is being written. */
void json_add_members(struct text *text, const struct value *map);

/* The same, without the space-separated `keys`. */
void json_add_members_except(struct text *text, const struct value *map, const char *keys);

/* Tells which members to leave out. `parent` is the key of the map, or of the list that holds it.
 */
typedef bool member_filter(struct str parent, struct str key);
void json_add_pruned(struct text *text, const struct value *value, member_filter *leaves_out);

/* Copies `format`, with each ' as a ". It knows %s, a string that it quotes, or null for NULL; %-s,
 * text that is JSON already; %p, a struct value; %lld; and %g. */
void json_add(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
const char *json_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a comma unless a map or list has just begun. */
void json_separate(struct text *text);

/* Parses text that need not be padded. Zero one to begin. */
struct json_reader {
    struct json_parser *parser;
    char *padded;
    size_t capacity;
    struct value root;
    const char *fault; /* of the last text that was refused */
};

/* The tree lives until the reader's next use. NULL if `text` is not JSON. */
const struct value *json_read(struct json_reader *reader, struct str text);

/* The same for a reply of the API server, to which DOC_MAX_VALUES does not apply. */
const struct value *json_read_page(struct json_reader *reader, struct str text);

void json_reader_free(struct json_reader *reader);

#endif
