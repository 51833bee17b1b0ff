#include "model/selector_index.h"

/* A selector is filed under a label that a pod must have. NONE stands for any. */
struct drawer {
    sym namespace;
    struct label label;
};

static void file_under(struct selector_index *index, struct drawer drawer, uint32_t id)
{
    if (!TABLE_GET(index->drawers, drawer))
        TABLE_PUT(index->arena, index->drawers, drawer, (id_vec){0});
    id_vec *filed = TABLE_GET(index->drawers, drawer);
    if (!filed->len || LAST(*filed) != id)
        PUSH(index->arena, *filed, id);
}

void selector_index_add(struct selector_index *index, sym namespace, selector wanted, uint32_t id)
{
    const struct requirement *anchor = selector_anchor(wanted);
    if (!anchor)
        file_under(index, (struct drawer){namespace, {NONE, NONE}}, id);
    for (size_t i = 0; anchor && i < anchor->values.len; i++)
        file_under(index, (struct drawer){namespace, {anchor->key, anchor->values.at[i]}}, id);
}

static void look_under(const struct selector_index *index, sym namespace, struct label label,
                       id_vec *ids)
{
    const struct drawer drawers[] = {{namespace, label}, {NONE, label}};
    for (size_t d = 0; d < ARRAY_LEN(drawers); d++) {
        const id_vec *filed = TABLE_GET(index->drawers, drawers[d]);
        for (size_t i = 0; filed && i < filed->len; i++)
            PUSH(index->arena, *ids, filed->at[i]);
    }
}

void selector_index_find(const struct selector_index *index, const struct pod *pod, id_vec *ids)
{
    ids->len = 0;
    look_under(index, pod->key.namespace, (struct label){NONE, NONE}, ids);
    EACH (label, pod->labels)
        look_under(index, pod->key.namespace, *label, ids);
}
