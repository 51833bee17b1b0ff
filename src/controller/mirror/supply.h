/* What can be launched now: the price list, less what has failed and what has proved smaller. */
#ifndef CONTROLLER_MIRROR_SUPPLY_H
#define CONTROLLER_MIRROR_SUPPLY_H

#include "controller/mirror/mirror.h"

/* Fills in the built-in price list, unless the cluster has its own. */
void supply_ensure_types(struct mirror *mirror);

enum shun_scope {
    SHUN_IN_POOL, /* the cause may lie in the pool or its node class */
    SHUN_IN_ALL_POOLS,
    SHUN_ZONE, /* every type, in all pools */
};

/* Bars, for --shun-time, each offering that the machine could have been. */
void supply_shun(struct mirror *mirror, const struct machine *machine, enum shun_scope scope,
                 double now);
void supply_expire(struct mirror *mirror, double now);
size_t supply_count_shunned(const struct mirror *mirror);

/* Gives `cluster`, a fork of the mirror's, the instance types and node classes. It must have its
 * pools. */
void supply_add_types(struct mirror *mirror, struct cluster *cluster);

/* The pool of this name, or NULL. */
const struct pool *supply_find_pool(const struct mirror *mirror, const char *name);

/* What the pool's nodes, with those on their way, leave of one of its limits. */
double supply_left_of_limit(const struct mirror *mirror, const struct pool *pool,
                            const struct amount *limit);

/* Whether the pool's nodes, with those on their way, leave room for `capacity` under its limits. */
bool supply_is_within_limits(const struct mirror *mirror, const struct pool *pool,
                             amount_list capacity);

#endif
