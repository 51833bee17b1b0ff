#include "discovery/inventory.h"

#include "base/utf8.h"

/* JSON would make the same replacement, and then the cluster's copy would never equal ours. */
static const char *well_formed(struct arena *arena, struct str bytes)
{
    struct text text = {.arena = arena};
    struct str rest = bytes;
    const char *run = rest.at;
    while (rest.len) {
        const char *start = rest.at;
        const uint32_t code = utf8_take(&rest);
        if (code && code != UTF8_INVALID)
            continue;
        text_add(&text, (struct str){run, (size_t)(start - run)});
        text_add(&text, STR("\xef\xbf\xbd"));
        run = rest.at;
    }
    if (!text.len)
        return str_chars(arena, bytes);
    text_add(&text, (struct str){run, (size_t)(rest.at - run)});
    return text_chars(&text);
}

/* Tells whether `name` is there, and where it is or would go. */
static bool locate(const element_set *set, const char *name, size_t *place)
{
    size_t low = 0, high = set->len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (strcmp(set->at[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *place = low;
    return low < set->len && strcmp(set->at[low].name, name) == 0;
}

static void insert(struct arena *arena, element_set *set, size_t place, struct element element)
{
    PUSH(arena, *set, element);
    memmove(set->at + place + 1, set->at + place, (set->len - 1 - place) * sizeof element);
    set->at[place] = element;
}

void element_put(struct arena *arena, element_set *set, struct str name, struct str value)
{
    const struct element element = {well_formed(arena, name), well_formed(arena, value)};
    size_t place;
    if (locate(set, element.name, &place))
        set->at[place] = element;
    else
        insert(arena, set, place, element);
}

void element_remove(element_set *set, const char *name)
{
    size_t place;
    if (locate(set, name, &place))
        memmove(set->at + place, set->at + place + 1, (--set->len - place) * sizeof *set->at);
}

const char *element_get(const element_set *set, const char *name)
{
    size_t place;
    return locate(set, name, &place) ? set->at[place].value : NULL;
}

bool elements_within(const element_set *part, const element_set *whole)
{
    EACH (element, *part)
        if (!chars_equal(element_get(whole, element->name), element->value))
            return false;
    return true;
}

void elements_fill(struct arena *arena, element_set *set, const element_set *from)
{
    size_t place;
    EACH (element, *from)
        if (!locate(set, element->name, &place))
            insert(arena, set, place, *element);
}

struct found_feature *inventory_add(struct inventory *inventory, enum feature_form form,
                                    const char *name)
{
    struct found_feature *feature = NEW(inventory->arena, struct found_feature);
    *feature = (struct found_feature){.form = form, .name = name};
    PUSH(inventory->arena, inventory->features, feature);
    return feature;
}

const struct found_feature *inventory_find(const struct inventory *inventory,
                                           enum feature_form form, const char *name)
{
    EACH (feature, inventory->features)
        if ((*feature)->form == form && chars_equal((*feature)->name, name))
            return feature_is_known(*feature) ? *feature : NULL;
    return NULL;
}

static bool elements_equal(const element_set *a, const element_set *b)
{
    return a->len == b->len && elements_within(a, b);
}

static bool features_within(const struct inventory *part, const struct inventory *whole)
{
    EACH (each, part->features) {
        const struct found_feature *a = *each, *b = inventory_find(whole, a->form, a->name);
        if (!feature_is_known(a))
            continue;
        if (!b || !elements_equal(&a->elements, &b->elements) ||
            a->instances.len != b->instances.len)
            return false;
        for (size_t i = 0; i < a->instances.len; i++)
            if (!elements_equal(&a->instances.at[i], &b->instances.at[i]))
                return false;
    }
    return true;
}

bool inventory_equal(const struct inventory *a, const struct inventory *b)
{
    return elements_equal(&a->labels, &b->labels) && features_within(a, b) && features_within(b, a);
}

/* PCI and USB devices have no names, so one is taken for any that it does not contradict. */
static bool is_same_device(const element_set *fresh, const element_set *earlier)
{
    const char *name = element_get(fresh, "name");
    return name ? chars_equal(name, element_get(earlier, "name")) : elements_within(fresh, earlier);
}

/* Keeps the earlier order, so that a fault alone causes no write. */
static void carry_instances(struct arena *arena, struct found_feature *feature,
                            const struct found_feature *earlier)
{
    const struct found_feature fresh = *feature;
    bool *is_taken = NEW_ARRAY(arena, bool, fresh.instances.len);
    memset(&feature->instances, 0, sizeof feature->instances);
    EACH (old, earlier->instances) {
        element_set merged = {0};
        for (size_t i = 0; i < fresh.instances.len; i++)
            if (!is_taken[i] && is_same_device(&fresh.instances.at[i], old)) {
                is_taken[i] = true;
                merged = fresh.instances.at[i];
                break;
            }
        elements_fill(arena, &merged, old);
        PUSH(arena, feature->instances, merged);
    }
    for (size_t i = 0; i < fresh.instances.len; i++)
        if (!is_taken[i])
            PUSH(arena, feature->instances, fresh.instances.at[i]);
}

void inventory_carry_over(struct inventory *inventory, const struct inventory *earlier)
{
    EACH (each, inventory->features) {
        struct found_feature *feature = *each;
        const struct found_feature *old = inventory_find(earlier, feature->form, feature->name);
        if (!feature->is_partial || !old)
            continue;
        elements_fill(inventory->arena, &feature->elements, &old->elements);
        carry_instances(inventory->arena, feature, old);
        feature->is_partial = false;
    }
}
