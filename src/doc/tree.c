#include "doc/tree.h"

const char *value_type_name(enum value_type type)
{
    static const char *const names[] = {
        [VALUE_NULL] = "null",      [VALUE_BOOL] = "a boolean",  [VALUE_INT] = "a number",
        [VALUE_FLOAT] = "a number", [VALUE_STRING] = "a string", [VALUE_ARRAY] = "a list",
        [VALUE_OBJECT] = "a map",
    };
    return names[type];
}

struct value value_copy(struct arena *arena, const struct value *value)
{
    struct value copy = *value;
    if (value->type == VALUE_STRING) {
        copy.chars = arena_copy(arena, value->chars, value->len);
    } else if (value->type == VALUE_ARRAY) {
        struct value *items = NEW_ARRAY(arena, struct value, value->len);
        for (size_t i = 0; i < value->len; i++)
            items[i] = value_copy(arena, &value->items[i]);
        copy.items = items;
    } else if (value->type == VALUE_OBJECT) {
        struct member *members = NEW_ARRAY(arena, struct member, value->len);
        for (size_t i = 0; i < value->len; i++) {
            const struct member *from = &value->members[i];
            members[i] = (struct member){arena_copy(arena, from->key, from->key_len), from->key_len,
                                         value_copy(arena, &from->value)};
        }
        copy.members = members;
    }
    return copy;
}

static const struct value *child_at(const struct value *parent, size_t i)
{
    return parent->type == VALUE_ARRAY ? &parent->items[i] : &parent->members[i].value;
}

struct extent value_extent(const struct value *value)
{
    const bool is_parent = value->type == VALUE_ARRAY || value->type == VALUE_OBJECT;
    struct extent extent = {1, sizeof(struct member) + value_str(value).len, 0};
    for (size_t i = 0; is_parent && i < value->len; i++) {
        const struct extent child = value_extent(child_at(value, i));
        extent.values += child.values;
        extent.bytes += child.bytes + (value->type == VALUE_OBJECT ? value->members[i].key_len : 0);
        extent.depth = MAX(extent.depth, child.depth + 1);
    }
    return extent;
}

/* Which child of `parent` is or holds `target`; SIZE_MAX if none. */
static size_t child_towards(const struct value *parent, const struct value *target)
{
    if (parent->type != VALUE_ARRAY && parent->type != VALUE_OBJECT)
        return SIZE_MAX;
    for (size_t i = 0; i < parent->len; i++)
        if (child_at(parent, i) == target || child_towards(child_at(parent, i), target) != SIZE_MAX)
            return i;
    return SIZE_MAX;
}

bool value_path(const struct value *root, const struct value *target, struct text *path)
{
    while (root != target) {
        const size_t i = child_towards(root, target);
        if (i == SIZE_MAX)
            return false;
        if (root->type == VALUE_ARRAY) {
            text_format(path, "[%zu]", i);
        } else {
            text_separate(path, ".");
            text_format(path, "%.*s", STR_BRIEF(member_key(&root->members[i])));
        }
        root = child_at(root, i);
    }
    return true;
}

const struct value *value_at(const struct value *root, const char *path)
{
    for (struct str rest = str_of(path); root && rest.len;)
        root = value_member(root, str_cut(&rest, '.'));
    return root;
}

const struct value *value_find(const struct value *list, const char *key, struct str wanted)
{
    const value_list items = value_items(list);
    EACH (item, items)
        if (str_equal(value_str(value_get(item, key)), wanted))
            return item;
    return NULL;
}
