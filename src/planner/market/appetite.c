#include "planner/market/appetite.h"

#include <math.h>

struct appetite appetite_new(struct arena *arena, size_t resources)
{
    return (struct appetite){resources, NEW_ARRAY(arena, double, resources),
                             NEW_ARRAY(arena, double, (RESOURCE_PODS + 1) * resources)};
}

void appetite_add(struct appetite *appetite, const double *needs, double pods)
{
    for (size_t r = 0; r < appetite->resources; r++) {
        appetite->total[r] += needs[r] * pods;
        for (size_t e = 0; needs[r] > 0 && e <= RESOURCE_PODS; e++) {
            double *ratio = &appetite->ratios[e * appetite->resources + r];
            *ratio = needs[e] > 0 ? MAX(*ratio, needs[r] / needs[e]) : INFINITY;
        }
    }
}

double usable_room(const struct appetite *appetite, const double *room, size_t resource)
{
    double usable = room[resource];
    for (size_t e = 0; e <= RESOURCE_PODS; e++) {
        const double ratio = appetite->ratios[e * appetite->resources + resource];
        if (!isinf(ratio))
            usable = MIN(usable, ratio * room[e]);
    }
    return usable;
}
