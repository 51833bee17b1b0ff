/* Tells the planner to finish when --time-limit is over, or at the first Ctrl-C. A Ctrl-C after
 * that ends the program as usual. */
#ifndef CLI_DEADLINE_H
#define CLI_DEADLINE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct deadline {
    atomic_bool has_come;
    double at; /* by clock_seconds */
    int interrupts;
    int wake;
    pthread_t thread;
    bool is_watched;
};

/* No other thread may be running. */
void deadline_watch(struct deadline *deadline, double at);
void deadline_end(struct deadline *deadline);

#endif
