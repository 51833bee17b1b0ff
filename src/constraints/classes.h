/* Sorts a cluster's pods into classes, and ranks the pending ones. */
#ifndef CONSTRAINTS_CLASSES_H
#define CONSTRAINTS_CLASSES_H

#include "constraints/problem.h"

void classes_build(struct problem *problem);

#endif
