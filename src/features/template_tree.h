/* A parsed template, and the values that it works on. For the template's own files only. */
#ifndef FEATURES_TEMPLATE_TREE_H
#define FEATURES_TEMPLATE_TREE_H

#include "features/template.h"

struct datum {
    enum datum_type {
        DATUM_NIL,
        DATUM_BOOL,
        DATUM_INT,
        DATUM_TEXT,
        DATUM_ROOT,
        DATUM_DOMAIN, /* `text` names it */
        DATUM_LIST,
        DATUM_HIT,
    } type;
    int64_t number;
    struct str text;
    const struct hit *hits;
    size_t count;
};

typedef LIST(struct datum) datum_list;

/* What a function has to hand. */
struct template_run {
    const struct cluster *cluster;
    struct arena *arena;
    struct error *err;
};

struct template_function {
    const char *name;
    size_t least_arguments;
    size_t most_arguments;
    bool (*call)(const struct template_run *run, const char *name, datum_list arguments,
                 struct datum *result);
};

/* NULL if there is none of that name. */
const struct template_function *template_function_named(struct str name);

bool datum_is_true(const struct datum *datum);
MUST_USE bool datum_print(const struct template_run *run, const struct datum *datum,
                          struct text *out);

/* A field of a hit. False if it has none of that name. */
bool hit_field(const struct cluster *cluster, const struct hit *hit, struct str name,
               struct str *value);

struct operand {
    enum operand_kind {
        OPERAND_LITERAL,
        OPERAND_DOT,
        OPERAND_VARIABLE,
        OPERAND_CALL,
        OPERAND_GROUP, /* in parentheses; its one argument */
    } kind;
    struct datum literal;
    struct str variable;
    const struct template_function *function;
    VEC(struct operand) arguments;
    VEC(struct str) fields; /* taken from it in turn */
};

struct piece;

struct template
{
    VEC(struct piece) pieces;
};

struct piece {
    enum piece_kind {
        PIECE_TEXT,
        PIECE_ACTION,
        PIECE_IF,
        PIECE_WITH,
        PIECE_RANGE,
    } kind;
    struct str text;
    struct operand value;
    struct str variable;       /* that gets the value, or each element; may be empty */
    struct str index_variable; /* of a range */
    bool assigns;              /* with =, to a variable that exists */
    struct template body;
    struct template otherwise;
};

#endif
