/* What a savings plan or a contract takes off on-demand prices. */
#ifndef MODEL_PRICING_DISCOUNTS_H
#define MODEL_PRICING_DISCOUNTS_H

#include "base/error.h"
#include "model/cluster.h"

struct discount {
    const char *pattern; /* of a type or a family, in any letter case */
    double share;
};

typedef LIST(struct discount) discount_list;

/* "m5=28%" */
MUST_USE bool discount_parse(struct arena *arena, const char *text, struct discount *discount,
                             struct error *err);

/* A type gets one discount: by its name, or else its family, or else the longest pattern. Warns of
 * a discount that matches nothing. */
void discounts_apply(struct cluster *cluster, discount_list discounts);

#endif
