#include "cli/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include <unistd.h>

#include "os/clock.h"

static bool is_capable_terminal(FILE *stream)
{
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

struct page page_for(FILE *stream)
{
    enum {
        USUAL_WIDTH = 100,
        LEAST_WIDTH = 40
    };
    const char *no_colour = getenv("NO_COLOR");
    struct page page = {.out = stream,
                        .width = USUAL_WIDTH,
                        .colour = is_capable_terminal(stream) && !(no_colour && *no_colour)};
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col >= LEAST_WIDTH)
        page.width = size.ws_col;
    return page;
}

enum exit_code refuse(const struct error *err)
{
    struct page page = page_for(stderr);
    page_line(&page, TONE_BAD, "stowage: %s", err->message);
    arena_free(&page.arena);
    return EXIT_BAD_INPUT;
}

/* A terminal gets one line that is rewritten; a log gets a line for each stage. */
static void show_progress(void *context, const char *stage, double done)
{
    struct meter *meter = context;
    const double now = clock_seconds();
    if (now - meter->started < (meter->is_terminal ? 1.5 : 3) ||
        (stage == meter->last_stage && (!meter->is_terminal || now - meter->last_shown < 0.1)))
        return;
    if (!meter->is_terminal)
        fprintf(stderr, "stowage: %s...\n", stage);
    else if (done < 0)
        fprintf(stderr, "\r\033[K%s... %.0f s", stage, now - meter->started);
    else
        fprintf(stderr, "\r\033[K%s... %.0f%%", stage, 100 * MIN(done, 1));
    meter->last_shown = now;
    meter->last_stage = stage;
}

struct progress meter_start(struct meter *meter)
{
    *meter = (struct meter){.started = clock_seconds(), .is_terminal = is_capable_terminal(stderr)};
    return (struct progress){show_progress, meter};
}

void meter_clear(struct meter *meter)
{
    if (meter->is_terminal && meter->last_stage)
        fputs("\r\033[K", stderr);
    meter->last_stage = NULL;
}

/* A FILE keeps only that a write has failed. By the end, errno tells of something else. */
static ssize_t write_output(void *context, const char *bytes, size_t size)
{
    struct standard_output *output = context;
    size_t done = 0;
    while (done < size && !output->failure) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, bytes + done, size - done));
        if (count < 0)
            output->failure = errno;
        else
            done += (size_t)count;
    }
    return (ssize_t)done;
}

void output_open(struct standard_output *output)
{
    *output = (struct standard_output){.page = page_for(stdout)};
    output->page.out = fopencookie(output, "w", (cookie_io_functions_t){.write = write_output});
    if (!output->page.out)
        abort(); /* only for want of memory */
    if (isatty(STDOUT_FILENO))
        setvbuf(output->page.out, NULL, _IOLBF, BUFSIZ);
}

enum exit_code output_close(struct standard_output *output, enum exit_code code)
{
    arena_free(&output->page.arena);
    fclose(output->page.out);
    /* A network file system may tell of a full disk only now. */
    if (fclose(stdout) != 0 && errno != EBADF && !output->failure)
        output->failure = errno;
    if (!output->failure)
        return code;
    fprintf(stderr, "stowage: cannot write the output: %s\n", strerror(output->failure));
    return EXIT_FAULT;
}
