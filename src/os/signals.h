/* Requests to stop, as a file that an event loop can wait on. */
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include <stdbool.h>

/* From now on SIGTERM and SIGINT only make the file readable, and SIGPIPE does nothing. Call it
 * before any thread starts. */
int stop_signals_open(void);

/* Whether one has come. Once true, it stays so. */
bool stop_is_requested(int signals);

/* Waits for up to `seconds`, and tells whether one has come. */
bool stop_await(int signals, double seconds);

#endif
