/* Looking around a value tree. A NULL value is an absent one. */
#ifndef DOC_TREE_H
#define DOC_TREE_H

#include "base/str.h"
#include "doc/value.h"

static inline struct str member_key(const struct member *member)
{
    return (struct str){member->key, member->key_len};
}

/* NULL unless `object` is an object whose `key` is there and is not null. */
static inline const struct value *value_get(const struct value *object, const char *key)
{
    if (!object || object->type != VALUE_OBJECT)
        return NULL;
    const struct str wanted = str_of(key);
    for (size_t i = object->len; i-- > 0;) {
        const struct member *member = &object->members[i];
        if (str_equal(member_key(member), wanted))
            return member->value.type == VALUE_NULL ? NULL : &member->value;
    }
    return NULL;
}

/* Empty unless `value` is a string. */
static inline struct str value_str(const struct value *value)
{
    return value && value->type == VALUE_STRING ? (struct str){value->chars, value->len} : STR("");
}

/* "a string", "a list"... */
const char *value_type_name(enum value_type type);

struct value value_copy(struct arena *arena, const struct value *value);

/* Appends the way from `root` to `target`, as in "spec.containers[0].name". */
bool value_path(const struct value *root, const struct value *target, struct text *path);

#endif
