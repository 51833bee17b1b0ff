#include "planner/pack/place.h"

#include "base/heap.h"
#include "planner/draft/fit.h"

/* Enough nodes to find a good fit among. */
#define SAMPLE ((size_t)64)

bitword *nodes_fitting(struct draft *draft, uint32_t class)
{
    const struct occupancy *occupancy = &draft->occupancy;
    const struct pod_class *pods = draft_class(draft, class);
    const size_t count = occupancy->nodes.len, existing = draft->problem->sites.existing;
    bitword *nodes =
        arena_copy(&draft->scratch, occupancy->open, bitset_words(count) * sizeof *nodes);
    if (!count)
        return nodes;
    bitset_and(nodes, pods->sites, existing / 64 * 64);
    EACH (need, pods->needs)
        draft->context->scanner.keep_fitting(nodes, bitset_words(count),
                                             occupancy->free + need->index * occupancy->stride,
                                             need->value);
    const struct local_storage *storage = &draft->context->local_storage;
    const need_vec claims = local_storage_needs(storage, class);
    EACH (need, claims)
        draft->context->scanner.keep_fitting(nodes, bitset_words(existing),
                                             draft->storage_room + need->index * storage->stride,
                                             need->value);
    draft->work += 5 + count / 24 + claims.len * existing / 72;
    return nodes;
}

bitword *nodes_with_room(struct draft *draft, uint32_t class)
{
    const size_t count = draft->occupancy.nodes.len;
    bitword *nodes = nodes_fitting(draft, class);
    for (uint32_t node = bitset_next(nodes, draft->problem->sites.existing / 64 * 64, count);
         node < count; node = bitset_next(nodes, node + 1, count)) {
        if (!bit_test(draft_class(draft, class)->sites, draft_node(draft, node)->site))
            bit_clear(nodes, node);
        draft->work++;
    }
    return nodes;
}

struct hardness {
    int urgency; /* lowest first */
    uint32_t choices;
    double value;
    uint32_t class;
};

static int compare_hardness(const void *left, const void *right)
{
    const struct hardness *a = left, *b = right;
    if (a->urgency != b->urgency)
        return COMPARE(a->urgency, b->urgency);
    if (a->choices != b->choices)
        return COMPARE(a->choices, b->choices);
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->class, b->class);
}

static struct hardness hardness_of(struct draft *draft, uint32_t class)
{
    const struct pod_class *pods = draft_class(draft, class);
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const bitword *nodes = nodes_with_room(draft, class);
    const bool launchable = draft->context->market.first_fit[class] != NONE;
    struct hardness hardness = {.value = draft_value(draft, class), .class = class};
    hardness.urgency =
        pods->is_agent ? 0 : 1 + 2 * launchable + !accelerators_needed(draft->context, pods);
    for (size_t w = 0; w < bitset_words(draft->occupancy.nodes.len); w++)
        hardness.choices += (uint32_t)__builtin_popcountll(nodes[w]);
    arena_rewind(&draft->scratch, scratch);
    return hardness;
}

void sort_hardest_first(struct draft *draft, id_vec classes)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    struct hardness *order = NEW_ARRAY(&draft->scratch, struct hardness, classes.len);
    for (size_t i = 0; i < classes.len; i++)
        order[i] = hardness_of(draft, classes.at[i]);
    sort_items(order, classes.len, sizeof *order, compare_hardness);
    for (size_t i = 0; i < classes.len; i++)
        classes.at[i] = order[i].class;
    arena_rewind(&draft->scratch, scratch);
}

/* Some of `nodes` that are in the draft's first zone. */
static const bitword *sample_of(struct draft *draft, const bitword *nodes)
{
    const size_t len = draft->occupancy.nodes.len, words = bitset_words(len),
                 start = rng_below(&draft->rng, words);
    bitword *sample = bitset_new(&draft->scratch, len);
    for (size_t i = 0, taken = 0; i < words && taken < SAMPLE; i++) {
        const size_t word = (start + i) % words;
        EACH_BIT (bit, nodes + word, 64) {
            const uint32_t node = (uint32_t)word * 64 + bit;
            if (draft->context->zones[draft_node(draft, node)->site] != draft->first_zone)
                continue;
            bit_set(sample, node);
            taken++;
        }
        draft->work += 2 + (uint64_t)__builtin_popcountll(nodes[word]) / 2;
    }
    return sample;
}

/* A node that refuses a pod is not asked again in this round. */
static int32_t place_round(struct draft *draft, uint32_t class, int32_t count, bool samples,
                           bool *any_refused)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const size_t len = draft->occupancy.nodes.len;
    const bitword *roomy = nodes_with_room(draft, class),
                  *nodes = samples ? sample_of(draft, roomy) : roomy;
    const struct fit fit = fit_of(draft, class);
    ranked_vec heap = {arena_alloc_raw(&draft->scratch, len, sizeof *heap.at), 0, len};
    int32_t placed = 0;
    EACH_BIT (node, nodes, len)
        heap.at[heap.len++] = (struct ranked){fit_cost(&fit, node), node};
    heap_order(&heap);
    draft->work += 2 * heap.len;
    while (heap.len && placed < count) {
        const uint32_t node = heap.at[0].id;
        if (draft_place(draft, class, node)) {
            placed++;
            heap_rekey_first(&heap, fit_cost(&fit, node));
        } else {
            *any_refused = true;
            heap_pop(&heap);
        }
        draft->work += 5;
    }
    arena_rewind(&draft->scratch, scratch);
    return placed;
}

int32_t place_class(struct draft *draft, uint32_t class, int32_t count)
{
    const bool samples =
        draft->first_zone != NONE && count > 0 && draft->occupancy.nodes.len > 8 * SAMPLE;
    bool any_refused = false;
    int32_t placed = samples ? place_round(draft, class, count, true, &any_refused) : 0;
    for (bool again = placed < count; again;) {
        any_refused = false;
        const int32_t more = place_round(draft, class, count - placed, false, &any_refused);
        placed += more;
        again =
            more && any_refused && placed < count && depends_on_order(draft_class(draft, class));
    }
    return placed;
}

bool place_among(struct draft *draft, uint32_t class, id_vec nodes, double noise, double homing)
{
    const struct fit fit = fit_of(draft, class);
    uint32_t best = NONE;
    double least = 0;
    EACH (node, nodes) {
        if (!draft_admits(draft, class, *node))
            continue;
        const bool goes_home =
            draft_is_home(draft, class, *node) && rng_chance(&draft->rng, homing);
        const double cost =
            (goes_home ? -1e6 : fit_cost(&fit, *node)) + noise * rng_unit(&draft->rng);
        if (best == NONE || cost < least) {
            best = *node;
            least = cost;
        }
    }
    draft->work += (3 + draft_class(draft, class)->check_work / 2) * nodes.len;
    return best != NONE && draft_place(draft, class, best);
}

void place_class_quickly(struct draft *draft, uint32_t class)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const size_t len = draft->occupancy.nodes.len;
    const bitword *nodes = nodes_fitting(draft, class);
    for (uint32_t node = bitset_next(nodes, 0, len); node < len && draft->loose[class] > 0;
         node = bitset_next(nodes, node + 1, len))
        while (draft->loose[class] > 0 && draft_place(draft, class, node))
            continue;
    arena_rewind(&draft->scratch, scratch);
}

void place_classes(struct draft *draft, id_vec classes)
{
    bool progress = true;
    for (bool first = true; progress; first = false) {
        progress = false;
        EACH (class, classes)
            if (first || depends_on_order(draft_class(draft, *class)))
                progress |= place_class(draft, *class, draft->loose[*class]) > 0;
    }
}
