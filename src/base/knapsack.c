#include "base/knapsack.h"

#include "base/bitset.h"

static void choose_greedily(struct arena *arena, const struct knapsack_item *items, size_t count,
                            uint64_t capacity, bool *taken)
{
    ranked_vec order = {0};
    for (uint32_t i = 0; i < count; i++)
        PUSH(arena, order, (struct ranked){-items[i].value / (items[i].weight + 1e-9), i});
    SORT(order, ranked_compare);
    EACH (next, order) {
        taken[next->id] = items[next->id].weight <= capacity;
        capacity -= taken[next->id] ? items[next->id].weight : 0;
    }
}

static void choose_exactly(struct arena *arena, const struct knapsack_item *items, size_t count,
                           size_t capacity, bool *taken)
{
    double *best = NEW_ARRAY(arena, double, capacity + 1);
    bitword *improves = bitset_new(arena, count * (capacity + 1));
    for (size_t i = 0; i < count; i++) {
        for (size_t room = capacity + 1; room-- > items[i].weight;) {
            if (best[room - items[i].weight] + items[i].value > best[room]) {
                best[room] = best[room - items[i].weight] + items[i].value;
                bit_set(improves, i * (capacity + 1) + room);
            }
        }
    }
    for (size_t i = count, room = capacity; i-- > 0;) {
        taken[i] = bit_test(improves, i * (capacity + 1) + room);
        room -= taken[i] ? items[i].weight : 0;
    }
}

bool *knapsack_choose(struct arena *arena, const struct knapsack_item *items, size_t count,
                      uint64_t capacity)
{
    bool *taken = NEW_ARRAY(arena, bool, count);
    if ((double)count * (double)capacity > 1e7)
        choose_greedily(arena, items, count, capacity, taken);
    else if (count)
        choose_exactly(arena, items, count, capacity, taken);
    return taken;
}
