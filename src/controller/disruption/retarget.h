/* Finds other room for the moves of a drain that have lost theirs. Under churn, where new pods keep
 * taking room, it launches what is missing rather than give up a node that is half drained. */
#ifndef CONTROLLER_DISRUPTION_RETARGET_H
#define CONTROLLER_DISRUPTION_RETARGET_H

#include "controller/runtime.h"
#include "controller/state/drains.h"

/* `moves` index the drain's, and their pods must still be there. Returns its counted work. */
uint64_t retarget_moves(struct runtime *runtime, struct drain *drain, id_vec moves);

#endif
