#include "os/signals.h"

#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>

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
