/* RFC 4648's base64, as Kubernetes uses it for bytes in JSON. */
#ifndef KUBE_BASE64_H
#define KUBE_BASE64_H

#include "base/str.h"

const char *base64_encode(struct arena *arena, struct str bytes);

/* Passes over white space. The result is followed by a NUL. */
MUST_USE bool base64_decode(struct arena *arena, struct str text, struct str *bytes);

#endif
