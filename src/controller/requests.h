/* Requests about an object that the mirror holds. */
#ifndef CONTROLLER_REQUESTS_H
#define CONTROLLER_REQUESTS_H

#include "controller/runtime.h"

/* Sends `call` to the object's path at normal urgency. The reply's tag and serial are the object's,
 * for `mirror_find`. `subresource` is "", or begins with a slash. */
void send_about(struct runtime *runtime, const struct object *object, const char *subresource,
                struct call call);

/* The path of an object of a cluster-scoped kind that is watched, at the version that the server
 * serves; or without a name, its collection's. */
const char *served_path(struct runtime *runtime, enum kind kind, const char *name);

/* Whether the server says that this very object does not exist. A 404 alone may also mean that it
 * does not serve the kind at that version. */
bool reply_says_gone(const struct reply *reply, const char *name);

/* The body of a request that must not reach another object of the same name. */
const char *delete_options_for(struct runtime *runtime, const struct object *object);

#endif
