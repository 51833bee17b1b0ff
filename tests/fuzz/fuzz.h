/* What the libFuzzer targets share. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, it stays in an optimised build. */
static inline void require(bool holds, const char *rule)
{
    if (!holds) {
        fprintf(stderr, "broken rule: %s\n", rule);
        abort();
    }
}

static inline struct str input_text(const uint8_t *data, size_t size)
{
    return (struct str){(const char *)data, size};
}

/* A file in memory, for the caller to close. */
static inline int input_file(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);
    require(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size, "the input can be stored");
    return fd;
}

#endif
