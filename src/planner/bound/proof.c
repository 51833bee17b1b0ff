#include "planner/bound/proof.h"

/* Without detail, all kinds share one scale. */
static bool may_hold(const struct bin *bin, size_t kind)
{
    return !bin->most || bin->most[kind] > 0;
}

double proven_by(const struct relaxation *relaxation, const double *values, const double *worth)
{
    const size_t distinct = relaxation->is_detailed ? relaxation->kinds.len : 1;
    double scales[MAX_KINDS], bound = 0;
    for (size_t k = 0; k < MAX_KINDS; k++)
        scales[k] = 1;
    for (size_t b = 0; b < relaxation->bins.len; b++) {
        const struct bin *bin = &relaxation->bins.at[b];
        for (size_t k = 0; bin_is_offer(bin) && worth[b] > bin->price && k < distinct; k++)
            if (may_hold(bin, k))
                scales[k] = MIN(scales[k], bin->price / worth[b]);
    }
    for (size_t k = 0; k < relaxation->kinds.len; k++)
        bound += scales[relaxation->is_detailed ? k : 0] * values[k] * relaxation->kinds.at[k].pods;
    for (size_t b = 0; b < relaxation->bins.len; b++) {
        const struct bin *bin = &relaxation->bins.at[b];
        double scale = 0;
        if (bin_is_offer(bin))
            continue;
        for (size_t k = 0; k < distinct; k++)
            scale = may_hold(bin, k) ? MAX(scale, scales[k]) : scale;
        bound -= bin->count * MAX(scale * worth[b] - bin->price, 0);
    }
    return MAX(bound, 0);
}
