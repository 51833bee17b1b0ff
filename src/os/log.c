#include "os/log.h"

#include "doc/json_text.h"
#include "os/clock.h"

static bool is_bare(const char *chars)
{
    for (const char *c = chars; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("\"=\\", *c))
            return false;
    return *chars;
}

static void add_field(const struct log *log, struct text *line, const char *key, const char *value)
{
    if (log->format == LOG_AS_JSON) {
        json_add(line, "%-s%s:%s", line->len ? "," : "{", key, value);
        return;
    }
    text_separate(line, " ");
    json_add(line, is_bare(value) ? "%-s=%-s" : "%-s=%s", key, value);
}

void log_write(const struct log *log, enum log_level level, const char *const *words)
{
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    struct arena arena = {0};
    struct text line = {.arena = &arena};
    add_field(log, &line, "time", clock_stamp(&arena));
    add_field(log, &line, "level", levels[level]);
    add_field(log, &line, "msg", words[0]);
    for (size_t i = 1; words[i] && words[i + 1]; i += 2)
        add_field(log, &line, words[i], words[i + 1]);
    text_add(&line, str_of(log->format == LOG_AS_JSON ? "}\n" : "\n"));
    fputs(text_chars(&line), log->out);
    arena_free(&arena);
}
