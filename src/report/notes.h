/* What a reader must know to trust a plan's figures. Every view shows these. */
#ifndef REPORT_NOTES_H
#define REPORT_NOTES_H

#include "model/plan.h"

typedef VEC(const char *) note_vec;

/* Where the prices come from, and which of them are estimates. */
note_vec price_notes(struct arena *arena, const struct cluster *cluster, const struct plan *plan);

/* Those, and how many objects of the first few kinds were not read. */
note_vec reader_notes(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                      size_t most_kinds);

/* "Pod shop/cart-0 and 3 more: ..." */
const char *notice_format(struct arena *arena, const struct notice *notice);

#endif
