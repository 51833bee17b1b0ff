#include "constraints/tallies.h"

struct tally_key {
    const void *subject;
    const bitword *scope;
    sym key;
    uint32_t flags;
};

static uint32_t find_tally(struct problem *problem, struct tally_key key)
{
    if (TABLE_ROW(problem->tallies, key) == NONE) {
        const struct tally tally = {.domains = sites_column(&problem->sites, key.key),
                                    .scope = key.scope,
                                    .flags = key.flags,
                                    .key = key.key,
                                    .shunners = NONE};
        TABLE_PUT(&problem->arena, problem->tallies, key, tally);
    }
    return TABLE_ROW(problem->tallies, key);
}

uint32_t tally_of_matches(struct problem *problem, query_list queries, sym key,
                          const bitword *scope, uint32_t flags)
{
    const struct pod_query *shared =
        intern_copy(&problem->shared, queries.at, queries.len * sizeof *queries.at);
    const uint32_t id =
        find_tally(problem, (struct tally_key){shared, scope, key, flags | TALLY_MATCHES});
    problem->tallies.at[id].queries.at = shared;
    problem->tallies.at[id].queries.len = queries.len;
    return id;
}

uint32_t tally_of_holders(struct problem *problem, const void *subject, sym key, uint32_t flags)
{
    return find_tally(problem, (struct tally_key){subject, problem->sites.all, key, flags});
}

uint32_t tally_of_nodes(struct problem *problem, const void *subject, sym key, const bitword *scope,
                        bool *is_new)
{
    const size_t known = problem->tallies.len;
    const uint32_t id = find_tally(problem, (struct tally_key){subject, scope, key, TALLY_NODES});
    *is_new = id == known;
    if (*is_new)
        PUSH(&problem->arena, problem->node_tallies, id);
    return id;
}

/* Tallies are filed under a label that a pod must have, and the namespace that it must be in. */
struct drawer {
    sym namespace;      /* NONE for any */
    struct label label; /* both NONE for any */
};

typedef TABLE(id_vec) tally_index;

static void file_tally(struct arena *arena, tally_index *index, struct drawer drawer,
                       uint32_t tally)
{
    if (!TABLE_GET(*index, drawer))
        TABLE_PUT(arena, *index, drawer, (id_vec){0});
    id_vec *filed = TABLE_GET(*index, drawer);
    if (!filed->len || LAST(*filed) != tally)
        PUSH(arena, *filed, tally);
}

static void index_tally(struct arena *arena, tally_index *index, const struct pod_query *query,
                        uint32_t tally)
{
    const struct requirement *anchor = selector_anchor(query->labels);
    const selector by_label = query->namespace_selector;
    const bool one_namespace =
        query->namespaces.len == 1 && by_label.len == 1 && by_label.at[0].op == OP_NEVER;
    const sym namespace = one_namespace ? query->namespaces.at[0] : NONE;
    if (!anchor)
        file_tally(arena, index, (struct drawer){namespace, {NONE, NONE}}, tally);
    for (size_t i = 0; anchor && i < anchor->values.len; i++)
        file_tally(arena, index, (struct drawer){namespace, {anchor->key, anchor->values.at[i]}},
                   tally);
}

static bool counts_pod(const struct problem *problem, const struct tally *tally,
                       const struct pod *pod)
{
    if (pod->terminating && tally->flags & TALLY_SKIP_TERMINATING)
        return false;
    EACH (query, tally->queries)
        if (!query_matches(problem->cluster, query, pod))
            return false;
    return true;
}

static void feed_drawers(struct problem *problem, const tally_index *index, struct label label,
                         struct pod_class *class)
{
    const struct drawer drawers[] = {{class->sample->key.namespace, label}, {NONE, label}};
    for (size_t d = 0; d < ARRAY_LEN(drawers); d++) {
        const id_vec *filed = TABLE_GET(*index, drawers[d]);
        for (size_t i = 0; filed && i < filed->len; i++)
            if (counts_pod(problem, &problem->tallies.at[filed->at[i]], class->sample))
                PUSH(&problem->arena, class->feeds, filed->at[i]);
    }
}

void tallies_connect(struct problem *problem)
{
    struct arena scratch = {0};
    tally_index index = {0};
    for (uint32_t t = 0; t < problem->tallies.len; t++)
        if (problem->tallies.at[t].queries.len)
            index_tally(&scratch, &index, &problem->tallies.at[t].queries.at[0], t);
    EACH (class, problem->classes) {
        feed_drawers(problem, &index, (struct label){NONE, NONE}, class);
        EACH (label, class->sample->labels)
            feed_drawers(problem, &index, *label, class);
    }
    arena_free(&scratch);
}
