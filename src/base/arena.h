/* Memory that is freed all at once. Running out of memory ends the process. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/macros.h"

struct arena_block;

/* A zeroed struct is an empty arena. */
struct arena {
    struct arena_block *block;
    struct arena_block *spare; /* kept so that a rewind in a loop does not call malloc */
    size_t used;               /* of `block` */
};

struct arena_point {
    struct arena_block *block;
    size_t used;
};

/* Both return memory aligned for any scalar, and never NULL. Only the first zeroes it. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_alloc_raw(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

void *arena_copy(struct arena *arena, const void *bytes, size_t size);

#define NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define COPY_ARRAY(arena, items, count) arena_copy(arena, items, (count) * sizeof *(items))

struct arena_point arena_mark(const struct arena *arena);

/* Frees all that was allocated since `mark`. */
void arena_rewind(struct arena *arena, struct arena_point mark);

/* Frees all allocations; `arena_free` also returns the memory to the system. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* The bytes that the arena holds. */
size_t arena_size(const struct arena *arena);

/* Zeroed memory, for `free`. */
void *heap_alloc(size_t size) __attribute__((returns_nonnull));

/* realloc that does not fail. */
void *heap_resize(void *memory, size_t size) __attribute__((returns_nonnull));

#endif
