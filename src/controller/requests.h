/* Requests about an object that the mirror holds. */
#ifndef CONTROLLER_REQUESTS_H
#define CONTROLLER_REQUESTS_H

#include "controller/runtime.h"

/* Sends `call` to the object's path at normal urgency. The reply's tag and serial are the object's,
 * for `mirror_find`. `subresource` is "", or begins with a slash. */
void send_about(struct runtime *runtime, const struct object *object, const char *subresource,
                struct call call);

/* The body of a request that must not reach another object of the same name. */
const char *delete_options_for(struct runtime *runtime, const struct object *object);

#endif
