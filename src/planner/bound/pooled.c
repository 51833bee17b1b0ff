#include "planner/bound/pooled.h"

#include "planner/bound/proof.h"
#include "planner/market/appetite.h"
#include "planner/market/lp.h"

/* The most of the whole demand for each resource that one node of the bin could serve. */
static void find_shares(const struct appetite *appetite, const struct bin *bin, double *shares)
{
    for (size_t r = 0; r < appetite->resources; r++) {
        const double usable = usable_room(appetite, bin->room, r);
        shares[r] = usable > 0 ? MIN(usable / appetite->total[r], 1) : 0;
    }
}

double pooled_bound(struct arena *arena, const struct relaxation *relaxation, double *values)
{
    const size_t resources = relaxation->resources, bins = relaxation->bins.len;
    struct appetite appetite = appetite_new(arena, resources);
    EACH (kind, relaxation->kinds)
        appetite_add(&appetite, kind->needs, kind->pods);
    double *shares = NEW_ARRAY(arena, double, (bins * resources)),
           *demands = NEW_ARRAY(arena, double, resources), *worth = NEW_ARRAY(arena, double, bins);
    int *rows = NEW_ARRAY(arena, int, resources);
    for (size_t r = 0; r < resources; r++) {
        rows[r] = (int)r;
        demands[r] = appetite.total[r] > 0;
    }
    struct lp *lp = lp_new(demands, resources);
    for (size_t b = 0; b < bins; b++) {
        const struct bin *bin = &relaxation->bins.at[b];
        find_shares(&appetite, bin, shares + b * resources);
        lp_add_column(lp, bin->price, rows, shares + b * resources, resources);
        lp_limit_column(lp, bin->count);
    }
    const bool is_solved = lp_solve(lp);
    for (size_t r = 0; is_solved && r < resources; r++) {
        const double price = MAX(lp_prices(lp)[r], 0);
        for (size_t k = 0; demands[r] > 0 && k < relaxation->kinds.len; k++)
            values[k] += price * relaxation->kinds.at[k].needs[r] / appetite.total[r];
        for (size_t b = 0; b < bins; b++)
            worth[b] += price * shares[b * resources + r];
    }
    lp_free(lp);
    return proven_by(relaxation, values, worth);
}
