/* Threads that share out a list of tasks. Callers decide on the tasks without regard to the number
 * of threads, so that it cannot change a result. */
#ifndef BASE_CREW_H
#define BASE_CREW_H

#include "base/macros.h"

struct crew;

/* `threads` counts the caller's own. The others start when first needed, with its signal mask; if
 * the system refuses them, the caller does their share. */
struct crew *crew_new(size_t threads);
void crew_free(struct crew *crew);

/* Calls `task` with each index below `count`, the lowest first, and returns when all have. */
void crew_run(struct crew *crew, size_t count, void (*task)(void *context, size_t index),
              void *context);

#endif
