/* The tree that JSON and YAML are both read into. */
#ifndef DOC_VALUE_H
#define DOC_VALUE_H

#include "base/macros.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DOC_MAX_DEPTH = 100,
    DOC_MAX_ITEM_BYTES = 64 * 1024 * 1024,
    DOC_MAX_VALUES = 2 * 1000 * 1000, /* in one object; each takes some 50 bytes as a tree */
};

#define DOC_TOO_DEEP "it is nested more than 100 deep"
#define DOC_TOO_MANY "it holds more than the limit of 2,000,000 values"
#define DOC_TOO_LARGE "one object is larger than the limit of 64 MiB"

enum value_type {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT,
};

struct member;

struct value {
    enum value_type type;
    uint32_t line; /* or 0: in JSON, only the items of a list have one */
    size_t len;    /* of `chars`, `items` or `members` */
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *chars;
        const struct value *items;
        const struct member *members; /* in order; of repeated keys, the last counts */
    };
};

struct member {
    const char *key;
    size_t key_len;
    struct value value;
};

#ifdef __cplusplus
}
#endif

#endif
