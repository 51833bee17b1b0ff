/* What an unquoted YAML scalar means to kubectl. */
#ifndef DOC_YAML_SCALAR_H
#define DOC_YAML_SCALAR_H

#include "doc/tree.h"

/* Null, a boolean, a number, or else a string that borrows `text`. */
struct value yaml_scalar_resolve(struct str text);

#endif
