/* What is known of one machine, in the shape of a NodeFeature's spec. */
#ifndef DISCOVERY_INVENTORY_H
#define DISCOVERY_INVENTORY_H

#include "base/str.h"

struct element {
    const char *name;
    const char *value; /* "" for a flag */
};

/* Sorted by name, and each name once. All texts are valid UTF-8. */
typedef VEC(struct element) element_set;

enum feature_form {
    FORM_FLAGS,
    FORM_ATTRIBUTES,
    FORM_INSTANCES,
};

struct found_feature {
    enum feature_form form;
    const char *name;           /* "cpu.model" */
    element_set elements;       /* of flags and attributes */
    VEC(element_set) instances; /* in the order of their files' names */
    bool is_partial;            /* something that it is read from could not be read */
};

/* Zero it and set `arena`. */
struct inventory {
    struct arena *arena;
    VEC(struct found_feature *) features;
    element_set labels;
    VEC(const char *) warnings;
};

/* Adds or replaces. Copies both texts, with U+FFFD for each NUL or malformed byte. */
void element_put(struct arena *arena, element_set *set, struct str name, struct str value);
void element_remove(element_set *set, const char *name);

/* NULL if it is absent. */
const char *element_get(const element_set *set, const char *name);

/* Whether `whole` has every element of `part`, with the same value. */
bool elements_within(const element_set *part, const element_set *whole);

/* Adds those of `from` whose names `set` lacks. */
void elements_fill(struct arena *arena, element_set *set, const element_set *from);

/* `name` is borrowed. */
struct found_feature *inventory_add(struct inventory *inventory, enum feature_form form,
                                    const char *name);

/* NULL if it is absent. */
const struct found_feature *inventory_find(const struct inventory *inventory,
                                           enum feature_form form, const char *name);

/* Whether the features and labels are the same. */
bool inventory_equal(const struct inventory *a, const struct inventory *b);

/* Completes each partial feature with what `earlier` has of it. Borrows from `earlier`. */
void inventory_carry_over(struct inventory *inventory, const struct inventory *earlier);

/* A partial feature with nothing in it is unknown rather than empty, and is not to be shown. */
static inline bool feature_is_known(const struct found_feature *feature)
{
    return !feature->is_partial || feature->elements.len || feature->instances.len;
}

#endif
