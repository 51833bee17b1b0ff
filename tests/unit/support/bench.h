/* What every unit test stands on. A broken rule is printed and the test goes on, so that one run
 * shows all of them. */
#ifndef SUPPORT_BENCH_H
#define SUPPORT_BENCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/str.h"

struct bench {
    void (*test)(struct bench *bench);
    struct arena arena; /* freed when the test ends */
    size_t checked;
    size_t broken;
};

/* An entry for cmocka_run_group_tests. The test fails if it breaks a rule, or checks none. */
#define TEST(function)                                                                             \
    {                                                                                              \
        .name = #function, .test_func = bench_run,                                                 \
        .initial_state = &(struct bench){.test = (function)},                                      \
    }

void bench_run(void **state);

/* All three return whether the rule holds. In `want`, "..." stands for any text. */
bool expect_text(struct bench *bench, const char *rule, const char *got, const char *want);
bool expect_int(struct bench *bench, const char *rule, int64_t got, int64_t want);
bool expect_true(struct bench *bench, const char *rule, bool holds);

/* A file in memory that holds `bytes`, open at its start. The caller closes it. */
int file_holding(struct str bytes);

typedef VEC(const char *) phrase_vec;

/* Sorts `phrases` and joins them with ", ". */
const char *sorted_list(struct arena *arena, phrase_vec phrases);

#endif
