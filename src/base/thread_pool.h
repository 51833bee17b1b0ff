/* Threads that share out a list of tasks. Callers decide on the tasks without regard to the number
 * of threads, so that it cannot change a result. */
#ifndef BASE_THREAD_POOL_H
#define BASE_THREAD_POOL_H

#include "base/macros.h"

struct thread_pool;

/* `threads` counts the caller's own. The others start when first needed, with its signal mask; if
 * the system refuses them, the caller does their share. */
struct thread_pool *thread_pool_new(size_t threads);
void thread_pool_free(struct thread_pool *thread_pool);

/* Calls `task` with each index below `count`, the lowest first, and returns when all have. */
void thread_pool_run(struct thread_pool *thread_pool, size_t count,
                     void (*task)(void *context, size_t index), void *context);

#endif
