#include "planner/bound/pooled.h"

#include <math.h>

#include "planner/bound/proof.h"
#include "planner/market/lp.h"

struct appetite {
    double *total;  /* by resource */
    double *ratios; /* at e * resources + r: the most of r that any pod takes for a unit of e */
};

static struct appetite appetite_of(struct arena *arena, const struct relaxation *relaxation)
{
    const size_t resources = relaxation->resources;
    const struct appetite appetite = {NEW_ARRAY(arena, double, resources),
                                      NEW_ARRAY(arena, double, (RESOURCE_PODS + 1) * resources)};
    EACH (kind, relaxation->kinds) {
        for (size_t r = 0; r < resources; r++) {
            appetite.total[r] += kind->needs[r] * kind->pods;
            for (size_t e = 0; kind->needs[r] > 0 && e <= RESOURCE_PODS; e++) {
                double *ratio = &appetite.ratios[e * resources + r];
                *ratio =
                    kind->needs[e] > 0 ? MAX(*ratio, kind->needs[r] / kind->needs[e]) : INFINITY;
            }
        }
    }
    return appetite;
}

/* The most of the whole demand for each resource that one node of the bin could serve. */
static void find_shares(const struct relaxation *relaxation, struct appetite appetite,
                        const struct bin *bin, double *shares)
{
    for (size_t r = 0; r < relaxation->resources; r++) {
        double usable = MIN(bin->room[r], appetite.total[r]);
        for (size_t e = 0; e <= RESOURCE_PODS; e++)
            if (!isinf(appetite.ratios[e * relaxation->resources + r]))
                usable = MIN(usable, appetite.ratios[e * relaxation->resources + r] * bin->room[e]);
        shares[r] = usable > 0 ? usable / appetite.total[r] : 0;
    }
}

double pooled_bound(struct arena *arena, const struct relaxation *relaxation, double *values)
{
    const size_t resources = relaxation->resources, bins = relaxation->bins.len;
    const struct appetite appetite = appetite_of(arena, relaxation);
    double *shares = NEW_ARRAY(arena, double, bins *resources),
           *demands = NEW_ARRAY(arena, double, resources), *worth = NEW_ARRAY(arena, double, bins);
    int *rows = NEW_ARRAY(arena, int, resources);
    for (size_t r = 0; r < resources; r++) {
        rows[r] = (int)r;
        demands[r] = appetite.total[r] > 0;
    }
    struct lp *lp = lp_new(demands, resources);
    for (size_t b = 0; b < bins; b++) {
        const struct bin *bin = &relaxation->bins.at[b];
        find_shares(relaxation, appetite, bin, shares + b * resources);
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
