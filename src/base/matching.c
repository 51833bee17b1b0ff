#include "base/matching.h"

uint32_t bipartite_add_consumer(struct arena *arena, struct bipartite *graph)
{
    PUSH(arena, graph->consumers, (id_vec){0});
    return (uint32_t)graph->consumers.len - 1;
}

void bipartite_add_supplier(struct arena *arena, struct bipartite *graph, int64_t units,
                            id_vec consumers)
{
    struct bipartite_supplier supplier = {.units = units};
    EACH (consumer, consumers) {
        const uint32_t edge = (uint32_t)graph->edges.len;
        PUSH(arena, graph->edges,
             (struct bipartite_edge){*consumer, (uint32_t)graph->suppliers.len});
        PUSH(arena, graph->consumers.at[*consumer], edge);
        PUSH(arena, supplier.edges, edge);
    }
    PUSH(arena, graph->suppliers, supplier);
}

struct matching matching_new(const struct bipartite *graph, int64_t *words)
{
    int64_t *taken = words + graph->edges.len;
    return (struct matching){graph, words, taken, taken + graph->suppliers.len, 1};
}

static int64_t take_free(struct matching *matching, uint32_t consumer, int64_t wanted)
{
    const struct bipartite *graph = matching->graph;
    const id_vec edges = graph->consumers.at[consumer];
    int64_t got = 0;
    for (size_t i = 0; i < edges.len && got < wanted; i++) {
        const uint32_t supplier = graph->edges.at[edges.at[i]].supplier;
        const int64_t more =
            MIN(wanted - got, graph->suppliers.at[supplier].units - matching->taken[supplier]);
        matching->taken[supplier] += more;
        matching->flow[edges.at[i]] += more;
        got += more;
    }
    return got;
}

/* Returns what one path yields. */
static int64_t augment(struct matching *matching, uint32_t consumer, int64_t wanted)
{
    const struct bipartite *graph = matching->graph;
    const int64_t got = take_free(matching, consumer, wanted);
    if (got)
        return got;
    EACH (edge, graph->consumers.at[consumer]) {
        const uint32_t supplier = graph->edges.at[*edge].supplier;
        if (matching->visited[supplier] == matching->search)
            continue;
        matching->visited[supplier] = matching->search;
        EACH (other, graph->suppliers.at[supplier].edges) {
            if (*other == *edge || !matching->flow[*other])
                continue;
            const int64_t moved = augment(matching, graph->edges.at[*other].consumer,
                                          MIN(wanted, matching->flow[*other]));
            matching->flow[*other] -= moved;
            matching->flow[*edge] += moved;
            if (moved)
                return moved;
        }
    }
    return 0;
}

int64_t matching_grow(struct matching *matching, uint32_t consumer, int64_t wanted)
{
    int64_t got = 0;
    while (got < wanted) {
        const int64_t more = augment(matching, consumer, wanted - got);
        /* The suppliers that a failed search has seen stay hopeless, so its marks are kept. */
        if (!more)
            break;
        got += more;
        matching->search++;
    }
    return got;
}
