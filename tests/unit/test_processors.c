/* A container's CPU limit, as the kernel's documents of both cgroup versions give it. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "os/processors.h"
#include "support/bench.h"

struct file {
    const char *path;
    const char *contents;
};

static void put(struct bench *bench, const char *root, struct file file)
{
    const char *path = arena_format(&bench->arena, "%s/%s", root, file.path);
    for (const char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/'))
        mkdir(arena_format(&bench->arena, "%.*s", (int)(slash - path), path), 0700);
    FILE *out = fopen(path, "w");
    assert_non_null(out);
    fputs(file.contents, out);
    fclose(out);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void test_cpu_limits(struct bench *bench)
{
#define GROUP "proc/self/cgroup"
#define MOUNT "sys/fs/cgroup/"
    static const struct {
        const char *name;
        struct file files[3];
        size_t allowed;
    } cases[] = {
        {"no control groups", {{0}}, SIZE_MAX},
        {"no limit", {{GROUP, "0::/\n"}, {MOUNT "cpu.max", "max 100000\n"}}, SIZE_MAX},
        {"2500m rounds up", {{GROUP, "0::/\n"}, {MOUNT "cpu.max", "250000 100000\n"}}, 3},
        {"100m", {{GROUP, "0::/\n"}, {MOUNT "cpu.max", "10000 100000\n"}}, 1},
        {"the parent is stricter",
         {{GROUP, "0::/pod/app\n"},
          {MOUNT "pod/cpu.max", "200000 100000\n"},
          {MOUNT "pod/app/cpu.max", "800000 100000\n"}},
         2},
        {"version 1, mounted at the container's group",
         {{GROUP, "5:memory:/a\n4:cpu,cpuacct:/a\n"},
          {MOUNT "cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
          {MOUNT "cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
         4},
        {"version 1 without a limit",
         {{GROUP, "4:cpu:/\n"},
          {MOUNT "cpu/cpu.cfs_quota_us", "-1\n"},
          {MOUNT "cpu/cpu.cfs_period_us", "100000\n"}},
         SIZE_MAX},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        char root[] = "/tmp/stowage-cgroup-XXXXXX";
        assert_non_null(mkdtemp(root));
        for (size_t f = 0; f < ARRAY_LEN(cases[i].files) && cases[i].files[f].path; f++)
            put(bench, root, cases[i].files[f]);
        expect_int(bench, cases[i].name, (int64_t)processors_allowed(root),
                   (int64_t)cases[i].allowed);
        nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(test_cpu_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
