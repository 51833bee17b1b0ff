/* How each running pod is kept from gathering with its replicas. */
#ifndef CONSTRAINTS_REPLICA_GUARDS_H
#define CONSTRAINTS_REPLICA_GUARDS_H

#include "constraints/problem.h"

/* By pod. It lives in `arena`. */
const struct replica_guard *replica_guards_choose(const struct problem *problem,
                                                  struct arena *arena);

#endif
