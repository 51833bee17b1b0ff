/* Node Feature Discovery's default labels, without their prefix. */
#ifndef DISCOVERY_LABELS_H
#define DISCOVERY_LABELS_H

#include "discovery/inventory.h"

/* They follow from the features alone, so a feature that is carried over brings its labels. */
void inventory_label(struct inventory *inventory);

/* `text` with "_" for each character that a label cannot hold, and without "-_." at its ends. */
const char *label_safe(struct arena *arena, struct str text);

#endif
