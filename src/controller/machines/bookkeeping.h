/* Keeps each Machine object in the API server up with what the fleet knows. Both calls do
 * nothing while a write is open, or soon after one has failed. */
#ifndef CONTROLLER_MACHINES_BOOKKEEPING_H
#define CONTROLLER_MACHINES_BOOKKEEPING_H

#include "controller/machines/fleet.h"

/* Creates the object, or writes its status, if its phase is behind. */
void machine_record(struct fleet *fleet, struct machine *machine);

void machine_erase(struct fleet *fleet, struct machine *machine);

#endif
