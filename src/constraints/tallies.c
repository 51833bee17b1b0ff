#include "constraints/tallies.h"

#include "model/selector_index.h"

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

uint32_t tally_by_column(struct problem *problem, const void *subject, const sym *domains)
{
    const uint32_t id = tally_of_holders(problem, subject, SYM_NODE_NAME, 0);
    problem->tallies.at[id].domains = domains;
    return id;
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

static void index_tally(struct selector_index *index, const struct pod_query *query, uint32_t tally)
{
    const selector by_label = query->namespace_selector;
    const bool one_namespace =
        query->namespaces.len == 1 && by_label.len == 1 && by_label.at[0].op == OP_NEVER;
    selector_index_add(index, one_namespace ? query->namespaces.at[0] : NONE, query->labels, tally);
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

void tallies_connect(struct problem *problem)
{
    struct arena scratch = {0};
    struct selector_index index = {.arena = &scratch};
    id_vec found = {0};
    for (uint32_t t = 0; t < problem->tallies.len; t++)
        if (problem->tallies.at[t].queries.len)
            index_tally(&index, &problem->tallies.at[t].queries.at[0], t);
    EACH (class, problem->classes) {
        selector_index_find(&index, class->sample, &found);
        EACH (tally, found)
            if (counts_pod(problem, &problem->tallies.at[*tally], class->sample))
                PUSH(&problem->arena, class->feeds, *tally);
        EACH (tally, class->feeds)
            problem->tallies.at[*tally].population += (uint32_t) class->pods.len;
    }
    arena_free(&scratch);
}
