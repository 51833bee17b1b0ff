#include "planner/solution/local_storage.h"

#include "constraints/stock.h"

enum {
    FEW_AREAS = 32, /* such storage is not local, and has no amounts */
    MOST_SIZES = 16,
};

/* The volumes of a stock that are larger than `size`, or else its capacity in bytes. */
struct amount_kind {
    bool is_capacity;
    int64_t size;
    size_t index;
};

typedef VEC(struct amount_kind) amount_kind_vec;

struct surveyor {
    struct problem *problem;
    struct local_storage storage;
    TABLE(amount_kind_vec) kinds; /* by stock */
};

static int64_t *add_amount(struct surveyor *surveyor, amount_kind_vec *kinds, bool is_capacity,
                           int64_t size)
{
    struct problem *problem = surveyor->problem;
    struct local_storage *storage = &surveyor->storage;
    const size_t first = storage->room.len;
    PUSH(&problem->arena, *kinds, (struct amount_kind){is_capacity, size, first / storage->stride});
    for (size_t node = 0; node < storage->stride; node++)
        PUSH(&problem->arena, storage->room, node < problem->sites.existing ? 0 : INT64_MAX);
    return storage->room.at + first;
}

static int compare_sizes(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* All volumes, and those above each of a few sizes. */
static void add_volume_amounts(struct surveyor *surveyor, const struct stock *stock,
                               amount_kind_vec *kinds)
{
    struct problem *problem = surveyor->problem;
    VEC(int64_t) sizes = {0};
    EACH (lot, stock->lots)
        PUSH(&problem->arena, sizes, lot->sample->traits.size);
    SORT(sizes, compare_sizes);
    for (size_t step = 0; sizes.len && step < MOST_SIZES; step++) {
        const int64_t size = step ? sizes.at[step * sizes.len / MOST_SIZES] : -1;
        if (step && (size == LAST(*kinds).size || size == LAST(sizes)))
            continue;
        int64_t *room = add_amount(surveyor, kinds, false, size);
        EACH (lot, stock->lots)
            EACH_BIT (node, lot->sites, problem->sites.existing)
                room[node] += lot->sample->traits.size > size ? lot->count : 0;
    }
}

static amount_kind_vec kinds_of(struct surveyor *surveyor, const struct stock *stock)
{
    struct problem *problem = surveyor->problem;
    amount_kind_vec kinds = {0};
    if (stock->areas.len <= FEW_AREAS)
        return kinds;
    if (TABLE_GET(surveyor->kinds, stock))
        return *TABLE_GET(surveyor->kinds, stock);
    add_volume_amounts(surveyor, stock, &kinds);
    int64_t *bytes = stock->capacities.len ? add_amount(surveyor, &kinds, true, 0) : NULL;
    for (uint32_t node = 0; bytes && node < problem->sites.existing; node++) {
        const uint32_t capacity = stock->areas.at[area_of_site(stock, node)].capacity;
        bytes[node] = capacity == NONE ? 0 : stock->capacities.at[capacity].left;
    }
    TABLE_PUT(&problem->arena, surveyor->kinds, stock, kinds);
    return kinds;
}

static void add_need(struct arena *arena, need_vec *needs, struct need more)
{
    EACH (need, *needs) {
        if (need->index == more.index) {
            need->value += MIN(more.value, INT64_MAX - need->value);
            return;
        }
    }
    PUSH(arena, *needs, more);
}

/* A claim that might do without an amount needs none of it, so no node is passed over wrongly. */
static void add_claim(struct surveyor *surveyor, uint32_t class, const struct open_claim *claim)
{
    struct problem *problem = surveyor->problem;
    struct local_storage *storage = &surveyor->storage;
    const struct demand *demand = demand_for(problem, claim);
    if (demand->area_counter == NONE || claim->shared != NONE)
        return;
    const amount_kind_vec kinds = kinds_of(surveyor, demand->stock);
    if (kinds.len && !storage->needs)
        storage->needs = NEW_ARRAY(&problem->arena, need_vec, problem->classes.len);
    EACH (kind, kinds) {
        if (kind->is_capacity && !demand->lots.len)
            add_need(&problem->arena, &storage->needs[class],
                     (struct need){kind->index, claim->wants.size});
        else if (!kind->is_capacity && demand->provisionable == problem->sites.none &&
                 claim->wants.size > kind->size)
            add_need(&problem->arena, &storage->needs[class], (struct need){kind->index, 1});
    }
}

struct local_storage local_storage_survey(struct problem *problem)
{
    struct surveyor surveyor = {.problem = problem,
                                .storage.stride = 64 * bitset_words(problem->sites.existing)};
    for (uint32_t class = 0; problem->sites.existing && class < problem->classes.len; class ++)
        if (problem->classes.at[class].role == ROLE_PENDING)
            EACH (claim, problem->classes.at[class].sample->storage->open_claims)
                add_claim(&surveyor, class, claim);
    return surveyor.storage;
}
