/* Sees each machine from its request to its end. Its Machine object is written before the provider
 * is asked for anything, so a restart at any instant finds it and carries on. */
#ifndef CONTROLLER_MACHINES_FLEET_H
#define CONTROLLER_MACHINES_FLEET_H

#include "controller/machines/order.h"
#include "controller/machines/provider.h"
#include "controller/mirror/supply.h"

/* It must not move. */
struct fleet {
    struct runtime *runtime;
    struct provider *provider;
    struct map orphans; /* by token: since when it has been listed with no Machine and no node */
    struct chain orphan_list;
    bool has_resumed;
    bool is_listing;
    bool has_news;
    uint64_t epoch;
    double turn_at;
    double list_at;
};

void fleet_init(struct fleet *fleet, struct runtime *runtime);
void fleet_free(struct fleet *fleet);
void fleet_tick(struct fleet *fleet);

/* False if the order's pool has gone, is not Ready, or has no room left under its limits. */
bool fleet_launch(struct fleet *fleet, const struct order *order, const char *why);

void fleet_retire(struct fleet *fleet, struct machine *machine, const char *why);

/* Retires a machine that never became ready, and shuns its offerings. */
void fleet_give_up(struct fleet *fleet, struct machine *machine, const char *why,
                   enum shun_scope scope);

#endif
