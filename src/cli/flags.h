/* Command-line flags, described once for both the parser and --help. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "base/error.h"
#include "report/page.h"

typedef VEC(const char *) word_vec;

enum flag_type {
    FLAG_SWITCH,  /* bool */
    FLAG_WORDS,   /* word_vec; may be repeated */
    FLAG_WORD,    /* const char * */
    FLAG_CHOICE,  /* an enum, in the order of `argument`'s choices: "a|b|c" */
    FLAG_COUNT,   /* uint64_t */
    FLAG_PERCENT, /* double, as a fraction */
    FLAG_PRICE,   /* money */
};

struct flag {
    const char *name;
    char letter; /* or 0 */
    enum flag_type type;
    void *value;
    const char *argument; /* as --help shows it */
    const char *help;
};

struct command_line {
    struct arena *arena;
    VEC(struct flag) flags;
    word_vec operands;
    bool wants_help;
};

void flags_add(struct command_line *line, const struct flag *flags, size_t count);

/* Takes "--name value", "--name=value", "-x value" and "-xvalue". `argv` excludes the command. */
MUST_USE bool flags_parse(struct command_line *line, int argc, char *const *argv,
                          struct error *err);

void flags_print_help(struct page *page, const struct command_line *line);

#endif
