/* Compares the provider's own list of machines with the Machine objects, so that none is leaked and
 * none is counted on after it has gone. */
#ifndef CONTROLLER_MACHINES_AUDIT_H
#define CONTROLLER_MACHINES_AUDIT_H

#include "controller/machines/fleet.h"

/* `listed` must be complete. */
void audit(struct fleet *fleet, listed_vec listed);
void audit_free(struct fleet *fleet);

/* Notes how the machine's node can be found. Either may be empty. */
void audit_take_names(struct fleet *fleet, struct machine *machine, struct str provider_id,
                      struct str node_name);

#endif
