#include "base/heap.h"

static bool precedes(struct ranked a, struct ranked b)
{
    return a.key < b.key || (a.key == b.key && a.id < b.id);
}

static void sift_down(ranked_vec *heap, size_t i)
{
    const struct ranked sinking = heap->at[i];
    for (size_t child; (child = 2 * i + 1) < heap->len; i = child) {
        child += child + 1 < heap->len && precedes(heap->at[child + 1], heap->at[child]);
        if (!precedes(heap->at[child], sinking))
            break;
        heap->at[i] = heap->at[child];
    }
    heap->at[i] = sinking;
}

void heap_order(ranked_vec *heap)
{
    for (size_t i = heap->len / 2; i-- > 0;)
        sift_down(heap, i);
}

void heap_pop(ranked_vec *heap)
{
    heap->at[0] = heap->at[--heap->len];
    sift_down(heap, 0);
}

void heap_rekey_first(ranked_vec *heap, double key)
{
    heap->at[0].key = key;
    sift_down(heap, 0);
}
