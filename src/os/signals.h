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

/* Like `stop_signals_open`, but for Ctrl-C alone, and only until `interrupts_restore`. -1 on
 * failure. */
int interrupts_open(void);

/* Takes one out of the file, which must be readable. */
bool interrupt_take(int interrupts);

/* From now on Ctrl-C reaches the calling thread, and so ends the program. */
void interrupts_restore(void);

#endif
