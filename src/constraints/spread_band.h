/* How many of a spread's pods each domain should end with: as even as the pending pods can make it,
 * and no less even than it is. */
#ifndef CONSTRAINTS_SPREAD_BAND_H
#define CONSTRAINTS_SPREAD_BAND_H

#include "base/vec.h"
#include "constraints/counts.h"

struct spread_domain {
    uint32_t value;
    int32_t pods;    /* that it has now */
    bool can_launch; /* a node can be bought there */
};

typedef VEC(struct spread_domain) spread_domain_vec;

/* By domain. Any counts between the two have a skew of no more than `max_skew` or, if that cannot
 * be reached, than the pending pods leave at best. */
struct spread_band {
    struct counts least;
    struct counts most;
};

struct spread_band spread_band_of(struct arena *arena, spread_domain_vec domains, int64_t pending,
                                  int32_t max_skew);

#endif
