#include "cli/deadline.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/macros.h"
#include "os/clock.h"
#include "os/signals.h"

static void *watch(void *context)
{
    struct deadline *deadline = context;
    struct pollfd files[] = {{deadline->wake, POLLIN, 0}, {deadline->interrupts, POLLIN, 0}};
    while (!files[0].revents && !deadline->has_come) {
        const double left = deadline->at - clock_seconds();
        if (left <= 0 || (poll(files, 2, 1 + (int)(1000 * MIN(left, 3600))) > 0 &&
                          files[1].revents && interrupt_take(deadline->interrupts)))
            deadline->has_come = true;
    }
    interrupts_restore();
    while (poll(files, 1, -1) < 0)
        continue;
    return NULL;
}

void deadline_watch(struct deadline *deadline, double at)
{
    *deadline = (struct deadline){.has_come = at <= clock_seconds(),
                                  .at = at,
                                  .interrupts = interrupts_open(),
                                  .wake = eventfd(0, EFD_CLOEXEC)};
    deadline->is_watched = deadline->interrupts >= 0 && deadline->wake >= 0 &&
                           pthread_create(&deadline->thread, NULL, watch, deadline) == 0;
    if (!deadline->is_watched)
        interrupts_restore();
}

void deadline_end(struct deadline *deadline)
{
    if (deadline->is_watched) {
        eventfd_write(deadline->wake, 1);
        pthread_join(deadline->thread, NULL);
    }
    interrupts_restore();
    close(deadline->interrupts);
    close(deadline->wake);
}
