#include "os/signals.h"

#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>
#include <unistd.h>

int stop_signals_open(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

bool stop_await(int signals, double seconds)
{
    return poll(&(struct pollfd){.fd = signals, .events = POLLIN}, 1, (int)(seconds * 1000)) > 0;
}

bool stop_is_requested(int signals)
{
    return stop_await(signals, 0);
}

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

int interrupts_open(void)
{
    const sigset_t set = interrupt_set();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

bool interrupt_take(int interrupts)
{
    struct signalfd_siginfo taken;
    return read(interrupts, &taken, sizeof taken) > 0;
}

void interrupts_restore(void)
{
    const sigset_t set = interrupt_set();
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}
