#include "support/bench.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

void bench_run(void **state)
{
    struct bench *bench = *state;
    bench->test(bench);
    arena_free(&bench->arena);
    assert_int_not_equal(bench->checked, 0);
    if (bench->broken)
        fail_msg("%zu of %zu checks failed", bench->broken, bench->checked);
}

static bool matches(const char *got, const char *want)
{
    const char *gap = strstr(want, "...");
    if (!gap)
        return strcmp(got, want) == 0;
    if (strncmp(got, want, (size_t)(gap - want)) != 0)
        return false;
    for (got += gap - want; !matches(got, gap + strlen("...")); got++)
        if (!*got)
            return false;
    return true;
}

bool expect_true(struct bench *bench, const char *rule, bool holds)
{
    bench->checked++;
    bench->broken += !holds;
    if (!holds)
        print_error("broken rule: %s\n", rule);
    return holds;
}

bool expect_text(struct bench *bench, const char *rule, const char *got, const char *want)
{
    if (expect_true(bench, rule, matches(got, want)))
        return true;
    print_error("    want: %.400s\n     got: %.400s\n", want, got);
    return false;
}

bool expect_int(struct bench *bench, const char *rule, int64_t got, int64_t want)
{
    if (expect_true(bench, rule, got == want))
        return true;
    print_error("    want: %" PRId64 "\n     got: %" PRId64 "\n", want, got);
    return false;
}

int file_holding(struct str bytes)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);
    assert_true(fd >= 0);
    assert_int_equal(pwrite(fd, bytes.at, bytes.len, 0), bytes.len);
    return fd;
}

static int compare_phrases(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *sorted_list(struct arena *arena, phrase_vec phrases)
{
    struct text list = {.arena = arena};
    SORT(phrases, compare_phrases);
    EACH (phrase, phrases) {
        text_separate(&list, ", ");
        text_add(&list, str_of(*phrase));
    }
    return text_chars(&list);
}
