/* Offerings whose launches have failed. supply.h has the calls that are for use outside. */
#ifndef CONTROLLER_MIRROR_SHUNS_H
#define CONTROLLER_MIRROR_SHUNS_H

#include "controller/mirror/mirror.h"

/* Keeps the pools of `cluster`, a fork of the mirror's, off the offerings that are shunned. */
void shuns_apply(const struct mirror *mirror, struct cluster *cluster);

#endif
