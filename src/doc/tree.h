/* Looking around a value tree. A NULL value is an absent one. */
#ifndef DOC_TREE_H
#define DOC_TREE_H

#include "base/str.h"
#include "base/vec.h"
#include "doc/value.h"

static inline struct str member_key(const struct member *member)
{
    return (struct str){member->key, member->key_len};
}

/* NULL unless `object` is an object whose `wanted` key is there and is not null. */
static inline const struct value *value_member(const struct value *object, struct str wanted)
{
    if (!object || object->type != VALUE_OBJECT)
        return NULL;

    for (size_t i = object->len; i-- > 0;) {
        const struct member *member = &object->members[i];
        if (str_equal(member_key(member), wanted))
            return member->value.type == VALUE_NULL ? NULL : &member->value;
    }
    return NULL;
}

static inline const struct value *value_get(const struct value *object, const char *key)
{
    return value_member(object, str_of(key));
}

/* Empty unless `value` is a string. */
static inline struct str value_str(const struct value *value)
{
    return value && value->type == VALUE_STRING ? (struct str){value->chars, value->len} : STR("");
}

/* Follows keys that are joined by dots, as in "metadata.name". */
const struct value *value_at(const struct value *root, const char *path);

static inline struct str str_at(const struct value *root, const char *path)
{
    return value_str(value_at(root, path));
}

static inline bool value_is_true(const struct value *value)
{
    return value && value->type == VALUE_BOOL && value->boolean;
}

typedef LIST(struct value) value_list;
typedef LIST(struct member) member_list;

/* Each is empty for a value of another type. */
static inline value_list value_items(const struct value *value)
{
    return value && value->type == VALUE_ARRAY ? (value_list){value->items, value->len}
                                               : (value_list){0};
}

static inline member_list value_members(const struct value *value)
{
    return value && value->type == VALUE_OBJECT ? (member_list){value->members, value->len}
                                                : (member_list){0};
}

/* The first map in `list` whose `key` is the string `wanted`, or NULL. */
const struct value *value_find(const struct value *list, const char *key, struct str wanted);

/* "a string", "a list"... */
const char *value_type_name(enum value_type type);

struct value value_copy(struct arena *arena, const struct value *value);

/* How much a tree holds. A part that aliases share counts each time. */
struct extent {
    size_t values;
    size_t bytes;
    size_t depth;
};

struct extent value_extent(const struct value *value);

/* Appends the way from `root` to `target`, as in "spec.containers[0].name". */
bool value_path(const struct value *root, const struct value *target, struct text *path);

#endif
