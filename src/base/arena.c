#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* gcc and clang each have their own way to tell of AddressSanitizer. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define CLANG_SANITIZES_ADDRESS
#endif
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(CLANG_SANITIZES_ADDRESS)
#include <sanitizer/asan_interface.h>
#define POISON(bytes, size) ASAN_POISON_MEMORY_REGION(bytes, size)
#define UNPOISON(bytes, size) ASAN_UNPOISON_MEMORY_REGION(bytes, size)
#define RED_ZONE 16
#else
#define POISON(bytes, size) ((void)0)
#define UNPOISON(bytes, size) ((void)0)
#define RED_ZONE 0
#endif

enum {
    ALIGNMENT = 8,
    BLOCK_SIZE = 256 * 1024
};

struct arena_block {
    struct arena_block *previous;
    size_t size;
    char bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("stowage: out of memory\n", stderr);
    _Exit(1);
}

void *heap_resize(void *memory, size_t size)
{
    void *resized = realloc(memory, MAX(size, 1));
    if (!resized)
        out_of_memory();
    return resized;
}

static void add_block(struct arena *arena, size_t needed)
{
    struct arena_block *block = arena->spare;
    if (block && block->size >= needed) {
        arena->spare = NULL;
    } else {
        const size_t size = MAX(needed, BLOCK_SIZE);
        block = heap_resize(NULL, sizeof *block + size);
        block->size = size;
        POISON(block->bytes, size);
    }
    block->previous = arena->block;
    arena->block = block;
    arena->used = 0;
}

void *arena_alloc_raw(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    const size_t padded = (bytes + RED_ZONE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->block || arena->block->size - arena->used < padded)
        add_block(arena, padded);
    void *memory = arena->block->bytes + arena->used;
    arena->used += padded;
    UNPOISON(memory, bytes);
    return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    void *memory = arena_alloc_raw(arena, count, size);
    return memset(memory, 0, count * size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc_raw(arena, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

struct arena_point arena_mark(const struct arena *arena)
{
    return (struct arena_point){arena->block, arena->used};
}

void arena_rewind(struct arena *arena, struct arena_point mark)
{
    while (arena->block != mark.block) {
        struct arena_block *block = arena->block;
        arena->block = block->previous;
        free(arena->spare);
        arena->spare = block;
        POISON(block->bytes, block->size);
    }
    arena->used = mark.used;
    if (arena->block)
        POISON(arena->block->bytes + mark.used, arena->block->size - mark.used);
}

void arena_reset(struct arena *arena)
{
    arena_rewind(arena, (struct arena_point){0});
}

void arena_free(struct arena *arena)
{
    arena_reset(arena);
    free(arena->spare);
    arena->spare = NULL;
}

size_t arena_size(const struct arena *arena)
{
    size_t size = 0;
    for (const struct arena_block *block = arena->block; block; block = block->previous)
        size += block->size;
    return size;
}

void *heap_alloc(size_t size)
{
    return memset(heap_resize(NULL, size), 0, size);
}
