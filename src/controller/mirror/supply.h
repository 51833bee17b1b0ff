/* What can be launched now: the price list, less what has failed and what has proved smaller. */
#ifndef CONTROLLER_MIRROR_SUPPLY_H
#define CONTROLLER_MIRROR_SUPPLY_H

#include "controller/mirror/mirror.h"

/* Fills in the built-in price list, unless the cluster has its own. */
void supply_ensure_types(struct mirror *mirror);

/* Bars the machine's offering until then; with `whole_zone`, every type there. */
void supply_shun(struct mirror *mirror, const struct machine *machine, bool whole_zone,
                 double until);
void supply_expire(struct mirror *mirror, double now);

/* Gives `cluster`, a fork of the mirror's, the instance types and node classes. */
void supply_add_types(struct mirror *mirror, struct cluster *cluster);

/* Whether the pool's nodes, with those on their way, leave room for `capacity` under its limits. */
bool supply_is_within_limits(const struct mirror *mirror, const struct pool *pool,
                             amount_list capacity);

#endif
