#include "base/thread_pool.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/arena.h"

enum {
    MOST_HELPERS = 63
};

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_tasks;
    pthread_cond_t is_done;
    void (*task)(void *context, size_t index);
    void *context;
    size_t count, taken, finished;
    bool is_dismissed;
    size_t most_helpers, helpers;
    pthread_t threads[MOST_HELPERS];
};

/* Called, and returns, with the lock held. */
static void take_tasks(struct thread_pool *thread_pool)
{
    while (thread_pool->taken < thread_pool->count) {
        const size_t index = thread_pool->taken++;
        pthread_mutex_unlock(&thread_pool->lock);
        thread_pool->task(thread_pool->context, index);
        pthread_mutex_lock(&thread_pool->lock);
        if (++thread_pool->finished == thread_pool->count)
            pthread_cond_signal(&thread_pool->is_done);
    }
}

static void *help(void *context)
{
    struct thread_pool *thread_pool = context;
    pthread_mutex_lock(&thread_pool->lock);
    for (take_tasks(thread_pool); !thread_pool->is_dismissed; take_tasks(thread_pool))
        pthread_cond_wait(&thread_pool->has_tasks, &thread_pool->lock);
    pthread_mutex_unlock(&thread_pool->lock);
    return NULL;
}

struct thread_pool *thread_pool_new(size_t threads)
{
    struct thread_pool *thread_pool = heap_alloc(sizeof *thread_pool);
    pthread_mutex_init(&thread_pool->lock, NULL);
    pthread_cond_init(&thread_pool->has_tasks, NULL);
    pthread_cond_init(&thread_pool->is_done, NULL);
    thread_pool->most_helpers = threads ? MIN(threads - 1, MOST_HELPERS) : 0;
    return thread_pool;
}

void thread_pool_free(struct thread_pool *thread_pool)
{
    pthread_mutex_lock(&thread_pool->lock);
    thread_pool->is_dismissed = true;
    pthread_cond_broadcast(&thread_pool->has_tasks);
    pthread_mutex_unlock(&thread_pool->lock);
    for (size_t i = 0; i < thread_pool->helpers; i++)
        pthread_join(thread_pool->threads[i], NULL);
    pthread_cond_destroy(&thread_pool->is_done);
    pthread_cond_destroy(&thread_pool->has_tasks);
    pthread_mutex_destroy(&thread_pool->lock);
    free(thread_pool);
}

void thread_pool_run(struct thread_pool *thread_pool, size_t count,
                     void (*task)(void *context, size_t index), void *context)
{
    while (thread_pool->helpers + 1 < count && thread_pool->helpers < thread_pool->most_helpers &&
           pthread_create(&thread_pool->threads[thread_pool->helpers], NULL, help, thread_pool) ==
               0)
        thread_pool->helpers++;
    pthread_mutex_lock(&thread_pool->lock);
    thread_pool->task = task;
    thread_pool->context = context;
    thread_pool->count = count;
    thread_pool->taken = thread_pool->finished = 0;
    if (count > 1)
        pthread_cond_broadcast(&thread_pool->has_tasks);
    take_tasks(thread_pool);
    while (thread_pool->finished < count)
        pthread_cond_wait(&thread_pool->is_done, &thread_pool->lock);
    pthread_mutex_unlock(&thread_pool->lock);
}
