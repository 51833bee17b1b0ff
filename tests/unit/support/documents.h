/* Reads text with the document reader, and says in one line what came of it. A failure reads
 * "error: " and the message. */
#ifndef SUPPORT_DOCUMENTS_H
#define SUPPORT_DOCUMENTS_H

#include "support/bench.h"

/* Each object's type and name, in order: "v1/Pod a, apps/v1/Deployment b". */
const char *objects_in(struct arena *arena, struct str input);

/* Each object's field "data", in order and with its keys sorted: "{a: 'text', b: [1, 1.0, true]}".
 * A control character reads as its code: "<0a>". */
const char *data_in(struct arena *arena, struct str input);

/* `piece`, so many times over. */
const char *repeated(struct arena *arena, const char *piece, size_t times);

#endif
