/* Arrays that carry their length. A zeroed one is empty. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include "base/arena.h"

/* Read-only, and free of padding so that it can be part of an interned struct. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type const *at;                                                                            \
        size_t len;                                                                                \
    }

/* Growable, in an arena. A push may move the elements. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t len;                                                                                \
        size_t cap;                                                                                \
    }

#define VEC_RESERVE(arena, vec, count)                                                             \
    ((vec).cap < (count) ? (void)((vec).at = vec_grow(arena, (vec).at, (vec).len, &(vec).cap,      \
                                                      count, sizeof *(vec).at))                    \
                         : (void)0)

/* The new element may be a compound literal, but must not read or change `vec`. */
#define PUSH(arena, vec, ...)                                                                      \
    (VEC_RESERVE(arena, vec, (vec).len + 1), (void)((vec).at[(vec).len] = (__VA_ARGS__)),          \
     (void)(vec).len++)

/* Makes `vec` a view of elements that belong to another. VEC_OWN, or a push, copies them. */
#define VEC_BORROW(vec) ((void)((vec).cap = 0))
#define VEC_OWN(arena, vec) VEC_RESERVE(arena, vec, (vec).len)

/* Gives `vec` a copy of its elements in `arena`. */
#define VEC_DETACH(arena, vec) (VEC_BORROW(vec), VEC_OWN(arena, vec))

#define LAST(vec) ((vec).at[(vec).len - 1])

/* Points `item` at each element of a LIST or VEC in turn. */
#define EACH(item, list)                                                                           \
    for (__typeof__(*(list).at) *item = (list).at, *item##_end = item ? item + (list).len : item;  \
         item != item##_end; item++)

#define SORT(vec, compare) sort_items((vec).at, (vec).len, sizeof *(vec).at, compare)

typedef VEC(uint32_t) id_vec;

/* An index and the figure to sort it by. */
struct ranked {
    double key;
    uint32_t id;
};
typedef VEC(struct ranked) ranked_vec;

void *vec_grow(struct arena *arena, const void *items, size_t len, size_t *cap, size_t needed,
               size_t size) __attribute__((returns_nonnull));

/* Not stable: `compare` must order all elements, or results differ between C libraries. */
void sort_items(void *items, size_t len, size_t size, int (*compare)(const void *, const void *));

/* Lowest key first, then lowest id. */
int ranked_compare(const void *left, const void *right);

bool ids_contain(const uint32_t *ids, size_t len, uint32_t id);

/* Appends `id` unless it is there already. */
void ids_add(struct arena *arena, id_vec *ids, uint32_t id);

#endif
