/* One JSON value to a tree. This is all that the project uses of simdjson. */
#ifndef DOC_JSON_PARSER_H
#define DOC_JSON_PARSER_H

#include "doc/value.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This many bytes past the end of the text must be readable. */
enum {
    JSON_PADDING = 64
};

struct json_parser;

struct json_parser *json_parser_new(void);
void json_parser_free(struct json_parser *parser);

/* Returns NULL and sets `root`, which lives until the parser's next use, or says what is wrong. */
const char *json_parse(struct json_parser *parser, const char *text, size_t len,
                       struct value *root);

/* The same for a page of the API server's, which may hold any number of values. */
const char *json_parse_page(struct json_parser *parser, const char *text, size_t len,
                            struct value *root);

/* As `json_parse`, for an array, whose items may each be nested as deep as a root. */
const char *json_parse_items(struct json_parser *parser, const char *text, size_t len,
                             struct value *array);

#ifdef __cplusplus
}
#endif

#endif
