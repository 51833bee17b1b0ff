/* How long work says how far it has come. The listener cannot change the result. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/macros.h"

/* Zeroed, it tells no one. */
struct progress {
    void (*listen)(void *context, const char *stage, double done);
    void *context;
};

/* `done` runs from 0 to 1, or is negative where that is not known. */
static inline void progress_report(struct progress progress, const char *stage, double done)
{
    if (progress.listen)
        progress.listen(progress.context, stage, done);
}

#endif
