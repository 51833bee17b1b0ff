/* The built-in price list: EC2 in one region, from data/aws-prices.csv. */
#ifndef MODEL_PRICING_AWS_CATALOG_H
#define MODEL_PRICING_AWS_CATALOG_H

#include "model/cluster.h"

/* Adds every type, offered on demand and as spot in the zones that the cluster's nodes and pools
 * name. `spot_discount` is a fraction. */
void aws_catalog_add(struct cluster *cluster, double spot_discount);

#endif
