#include "base/crew.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/arena.h"

enum {
    MOST_HELPERS = 63
};

struct crew {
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
static void take_tasks(struct crew *crew)
{
    while (crew->taken < crew->count) {
        const size_t index = crew->taken++;
        pthread_mutex_unlock(&crew->lock);
        crew->task(crew->context, index);
        pthread_mutex_lock(&crew->lock);
        if (++crew->finished == crew->count)
            pthread_cond_signal(&crew->is_done);
    }
}

static void *help(void *context)
{
    struct crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    for (take_tasks(crew); !crew->is_dismissed; take_tasks(crew))
        pthread_cond_wait(&crew->has_tasks, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

struct crew *crew_new(size_t threads)
{
    struct crew *crew = heap_alloc(sizeof *crew);
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->has_tasks, NULL);
    pthread_cond_init(&crew->is_done, NULL);
    crew->most_helpers = threads ? MIN(threads - 1, MOST_HELPERS) : 0;
    return crew;
}

void crew_free(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->is_dismissed = true;
    pthread_cond_broadcast(&crew->has_tasks);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->helpers; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->is_done);
    pthread_cond_destroy(&crew->has_tasks);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

void crew_run(struct crew *crew, size_t count, void (*task)(void *context, size_t index),
              void *context)
{
    while (crew->helpers + 1 < count && crew->helpers < crew->most_helpers &&
           pthread_create(&crew->threads[crew->helpers], NULL, help, crew) == 0)
        crew->helpers++;
    pthread_mutex_lock(&crew->lock);
    crew->task = task;
    crew->context = context;
    crew->count = count;
    crew->taken = crew->finished = 0;
    if (count > 1)
        pthread_cond_broadcast(&crew->has_tasks);
    take_tasks(crew);
    while (crew->finished < count)
        pthread_cond_wait(&crew->is_done, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}
