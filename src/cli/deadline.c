#include "cli/deadline.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/macros.h"
#include "os/clock.h"

/* Empty where Ctrl-C is ignored, as in a shell's background job. */
static sigset_t interrupt_set(void)
{
    struct sigaction present;
    sigset_t set;
    sigemptyset(&set);
    if (sigaction(SIGINT, NULL, &present) == 0 && present.sa_handler != SIG_IGN)
        sigaddset(&set, SIGINT);
    return set;
}

static void *watch(void *context)
{
    struct deadline *deadline = context;
    const sigset_t set = interrupt_set();
    struct pollfd files[] = {{deadline->wake, POLLIN, 0}, {deadline->interrupts, POLLIN, 0}};
    struct signalfd_siginfo taken;
    while (!files[0].revents && !deadline->has_come) {
        const double left = deadline->at - clock_seconds();
        if (left <= 0 || (poll(files, 2, 1 + (int)(1000 * MIN(left, 3600))) > 0 &&
                          files[1].revents && read(deadline->interrupts, &taken, sizeof taken) > 0))
            deadline->has_come = true;
    }
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    while (poll(files, 1, -1) < 0)
        continue;
    return NULL;
}

void deadline_watch(struct deadline *deadline, double at)
{
    const sigset_t set = interrupt_set();
    *deadline = (struct deadline){.has_come = at <= clock_seconds(),
                                  .at = at,
                                  .interrupts = signalfd(-1, &set, SFD_CLOEXEC),
                                  .wake = eventfd(0, EFD_CLOEXEC)};
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    deadline->is_watched = deadline->interrupts >= 0 && deadline->wake >= 0 &&
                           pthread_create(&deadline->thread, NULL, watch, deadline) == 0;
    if (!deadline->is_watched)
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void deadline_end(struct deadline *deadline)
{
    const sigset_t set = interrupt_set();
    if (deadline->is_watched) {
        eventfd_write(deadline->wake, 1);
        pthread_join(deadline->thread, NULL);
    }
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    close(deadline->interrupts);
    close(deadline->wake);
}
