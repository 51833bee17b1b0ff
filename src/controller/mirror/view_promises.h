/* Keeps room in a view for the pods that are on their way: those with a promise, those that are
 * pinned or nominated to a node, and the DaemonSets' pods for a new machine. */
#ifndef CONTROLLER_MIRROR_VIEW_PROMISES_H
#define CONTROLLER_MIRROR_VIEW_PROMISES_H

#include "controller/mirror/view.h"

/* For `view_finish`, once the candidates and residents are there. */
void view_add_promises(struct view *view);

#endif
