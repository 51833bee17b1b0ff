/* The search depends on the order of its input. In the order in which the API server lists things,
 * a view gets the plan that `stowage plan` would print for that cluster. */
#ifndef CONTROLLER_MIRROR_VIEW_ORDER_H
#define CONTROLLER_MIRROR_VIEW_ORDER_H

#include "controller/mirror/view.h"

/* Comes between `view_finish` and `view_resolve`, and does not touch the mirror. */
void view_order_as_listed(struct view *view);

#endif
