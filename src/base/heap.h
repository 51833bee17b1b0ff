/* A binary heap with the lowest key first. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/vec.h"

void heap_order(ranked_vec *heap);
void heap_pop(ranked_vec *heap);
void heap_rekey_first(ranked_vec *heap, double key);

#endif
