/* What the API server takes as the key or the value of a label or a taint. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/str.h"

bool is_label_value(struct str text);

/* A name, with or without a domain and a slash before it. */
bool is_qualified_name(struct str text);

#endif
