/* Bipartite matching with multiplicities, by augmenting paths. Consumers on the left take units
 * from suppliers on the right. */
#ifndef BASE_MATCHING_H
#define BASE_MATCHING_H

#include "base/vec.h"

struct bipartite_edge {
    uint32_t consumer;
    uint32_t supplier;
};

struct bipartite_supplier {
    int64_t units;
    id_vec edges;
};

/* Zeroed, it is empty. */
struct bipartite {
    VEC(struct bipartite_edge) edges;
    VEC(id_vec) consumers; /* the edges of each, in the order in which it tries them */
    VEC(struct bipartite_supplier) suppliers;
};

uint32_t bipartite_add_consumer(struct arena *arena, struct bipartite *graph);

/* Each of `consumers` may take from it. */
void bipartite_add_supplier(struct arena *arena, struct bipartite *graph, int64_t units,
                            id_vec consumers);

struct matching {
    const struct bipartite *graph;
    int64_t *flow;    /* by edge */
    int64_t *taken;   /* by supplier */
    int64_t *visited; /* by supplier: the last search that came by */
    int64_t search;
};

static inline size_t matching_words(const struct bipartite *graph)
{
    return graph->edges.len + 2 * graph->suppliers.len;
}

/* An empty matching, which lives in `matching_words` zeroed words of the caller's. */
struct matching matching_new(const struct bipartite *graph, int64_t *words);

/* Gives the consumer as many as can be of `wanted` more units, and returns how many. The others may
 * change suppliers, but lose nothing. */
int64_t matching_grow(struct matching *matching, uint32_t consumer, int64_t wanted);

#endif
