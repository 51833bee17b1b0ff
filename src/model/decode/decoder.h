/* Typed access to one object's fields. The first fault is recorded with its path, and every
 * accessor then goes on returning harmless defaults, so a decoder needs no error handling. A NULL
 * `parent` has no fields. */
#ifndef MODEL_DECODE_DECODER_H
#define MODEL_DECODE_DECODER_H

#include "doc/reader.h"
#include "model/cluster.h"

struct decoder {
    struct cluster *cluster;
    struct arena *scratch; /* rewound after each object */
    const struct document *document;
    const struct value *metadata;
    const struct value *spec;
    const struct value *status;
    struct object_key key;
    struct error *err;
    bool failed;
};

/* "Pod shop/cart-0" */
const char *decoder_subject(const struct decoder *d);

void decode_fail(struct decoder *d, const struct value *at, const char *format, ...)
    PRINTF_LIKE(3, 4);
void decode_warn(struct decoder *d, const struct value *at, const char *what);

/* Warns of each field of `map` that is not among the space-separated `known`. */
void decode_expect_only(struct decoder *d, const struct value *map, const char *known);

/* Fails if `parent` is there and lacks `key`. */
void decode_require(struct decoder *d, const struct value *parent, const char *key);

const struct value *get_map(struct decoder *d, const struct value *parent, const char *key);
member_list get_members(struct decoder *d, const struct value *parent, const char *key);
value_list get_list(struct decoder *d, const struct value *parent, const char *key);

/* A list whose elements must all be maps. */
value_list get_maps(struct decoder *d, const struct value *parent, const char *key);

struct str as_str(struct decoder *d, const struct value *value);
sym as_sym(struct decoder *d, const struct value *value);
struct str get_str(struct decoder *d, const struct value *parent, const char *key);
sym get_sym(struct decoder *d, const struct value *parent, const char *key);
sym get_sym_or(struct decoder *d, const struct value *parent, const char *key, sym fallback);
sym get_required_sym(struct decoder *d, const struct value *parent, const char *key);

/* Kubernetes' limits: on most names, and on those of namespaces and volumes. */
enum {
    MAX_NAME = 253,
    MAX_SHORT_NAME = 63,
};

/* A required name of at most `most` bytes. */
sym get_name(struct decoder *d, const struct value *parent, const char *key, size_t most);

sym_list get_syms(struct decoder *d, const struct value *parent, const char *key);
bool get_bool(struct decoder *d, const struct value *parent, const char *key);

struct int_range {
    int32_t least;
    int32_t most;
    int32_t fallback;
};

int32_t get_int(struct decoder *d, const struct value *parent, const char *key,
                struct int_range range);

/* From 0 to `most`; 0 if absent. A number in quotes is accepted. */
double get_number(struct decoder *d, const struct value *parent, const char *key, double most);

/* The field's place among the space-separated `choices`. */
uint32_t as_choice(struct decoder *d, const struct value *value, const char *choices,
                   uint32_t fallback);
uint32_t get_choice(struct decoder *d, const struct value *parent, const char *key,
                    const char *choices, uint32_t fallback);

int64_t get_time(struct decoder *d, const struct value *parent, const char *key, int64_t fallback);

/* In seconds. "Never" is FOREVER. */
int64_t get_duration(struct decoder *d, const struct value *parent, const char *key,
                     int64_t fallback);

/* 3, "3" or "30%". */
struct portion get_portion(struct decoder *d, const struct value *parent, const char *key,
                           struct portion fallback);

/* Of the object itself. Empty if it is absent. */
struct str get_annotation(struct decoder *d, const char *key);
bool annotation_is(struct decoder *d, const char *key, const char *text);

/* Whether an API server has held the object, so that it is not only a manifest. */
bool is_stored(const struct value *root);

/* The entry of `status.conditions` with this type and status, or NULL. */
const struct value *find_condition(struct decoder *d, const char *type, const char *status);

#endif
