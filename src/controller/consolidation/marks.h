/* Keeps the cordons on nodes, and the labels of pods that surge, as the actions want them. What no
 * action wants is undone, so this is also how a restart rolls a drain back. */
#ifndef CONTROLLER_CONSOLIDATION_MARKS_H
#define CONTROLLER_CONSOLIDATION_MARKS_H

#include "controller/consolidation/drains.h"

/* Returns whether any mark is not yet as it should be. */
bool marks_tick(struct drains *drains);

#endif
