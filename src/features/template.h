/* The part of Go's text/template that NodeFeatureRules use. docs/features.md lists it; anything
 * else is an error that names what was found. */
#ifndef FEATURES_TEMPLATE_H
#define FEATURES_TEMPLATE_H

#include "features/match.h"

struct template;

/* NULL on failure. It borrows from `source`. */
const struct template *template_parse(struct arena *arena, struct str source, struct error *err);

/* Appends to `out`, whose arena it also works in. */
MUST_USE bool template_run(const struct template *template, const struct cluster *cluster,
                           matched_vec data, struct text *out, struct error *err);

#endif
