/* The process's standard streams. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "base/error.h"
#include "base/progress.h"
#include "report/page.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_FAULT = 1, /* of the system, such as a full disk */
    EXIT_BAD_INPUT = 2,
    EXIT_CHECK_FAILED = 3, /* a plan was printed, and is not what --fail-on or --max-cost ask */
};

/* In colour only on a terminal, and not under NO_COLOR. Free its arena after use. */
struct page page_for(FILE *stream);

/* Prints the error, and returns EXIT_BAD_INPUT. */
enum exit_code refuse(const struct error *err);

/* Standard output. All of it goes through `page`. It must not move once it is open. */
struct standard_output {
    struct page page;
    int failure; /* the errno of the first write that failed, or 0 */
};

void output_open(struct standard_output *output);

/* Returns `code`, unless the output could not be written. */
enum exit_code output_close(struct standard_output *output, enum exit_code code);

/* Shows on stderr what is being done, once that has taken a while. Zero it, then start it. */
struct meter {
    double started;
    double last_shown;
    const char *last_stage;
    bool is_terminal;
};

struct progress meter_start(struct meter *meter);
void meter_clear(struct meter *meter);

#endif
