#include "constraints/spread_band.h"

static int64_t pods_to_reach(spread_domain_vec domains, int64_t level)
{
    int64_t pods = 0;
    EACH (domain, domains)
        pods += domain->can_launch ? MAX(level - domain->pods, 0) : 0;
    return pods;
}

/* The highest count that the pending pods can bring every domain with new nodes up to. */
static int64_t highest_level(spread_domain_vec domains, int64_t pending, int64_t all)
{
    int64_t low = 0, high = all;
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (pods_to_reach(domains, middle) <= pending)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

struct spread_band spread_band_of(struct arena *arena, spread_domain_vec domains, int64_t pending,
                                  int32_t max_skew)
{
    struct spread_band band = {0};
    int64_t all = pending, fewest = INT64_MAX, most = 0;
    if (!domains.len)
        return band;
    EACH (domain, domains)
        all += domain->pods;
    const int64_t level = highest_level(domains, pending, all),
                  top = level + (pods_to_reach(domains, level) < pending);
    EACH (domain, domains) {
        fewest = MIN(fewest, MAX(domain->pods, domain->can_launch ? level : 0));
        most = MAX(most, MAX(domain->pods, domain->can_launch ? top : 0));
    }
    const int64_t spare = MAX(max_skew - (most - fewest), 0), count = (int64_t)domains.len,
                  low = MAX(all / count - spare / 2, 0),
                  high = (all + count - 1) / count + (spare + 1) / 2;
    EACH (domain, domains) {
        const int64_t at_least = MIN(MAX(domain->pods, domain->can_launch ? level : 0), low),
                      at_most =
                          MIN(MAX(MAX(domain->pods, domain->can_launch ? top : 0), high), all);
        if (at_least)
            counts_add(arena, &band.least, domain->value, (int32_t)at_least);
        if (at_most)
            counts_add(arena, &band.most, domain->value, (int32_t)at_most);
    }
    return band;
}
