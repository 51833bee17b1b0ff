/* The one set of checks that every placement goes through. */
#ifndef CONSTRAINTS_VERDICT_H
#define CONSTRAINTS_VERDICT_H

#include "constraints/rule.h"

/* May one more pod of `class` go on the open `node`? */
bool admits(const struct occupancy *occupancy, uint32_t class, uint32_t node);

/* May a pod that was lifted off `node` be put back? It never really left, so only what could
 * clash with another pod is checked. */
bool admits_back(const struct occupancy *occupancy, uint32_t class, uint32_t node);

/* The other half: only the rules that depend on order. */
bool order_admits(const struct occupancy *occupancy, uint32_t class, uint32_t node);

/* Adds the reasons of the first rule that refuses, as kube-scheduler words them. */
void explain_refusal(const struct occupancy *occupancy, uint32_t class, uint32_t node,
                     struct arena *arena, reason_vec *reasons);

/* Whether a pod that is refused could be admitted after others have been added. */
bool depends_on_order(const struct pod_class *class);

/* Whether the class's own order-dependent checks hold for all of its arrivals. */
bool class_is_settled(const struct occupancy *occupancy, uint32_t class);

/* Whether no node could admit the class now, not even a new one, as no pod that it needs has one.
 */
bool class_lacks_friends(const struct occupancy *occupancy, uint32_t class);

/* Whether a guard that held still does, after changes on `nodes` alone. */
bool guard_still_holds(struct occupancy *occupancy, const struct check *guard, id_vec nodes);

#endif
