/* The items of a JSON list, as a pipeline: while some are cut out, earlier ones are parsed on
 * several threads, and those before them are handed on in order. */
#ifndef DOC_JSON_ITEMS_H
#define DOC_JSON_ITEMS_H

#include "doc/collector.h"
#include "doc/source.h"

/* Reads the array that `source` is at. Of several faults, it reports the first. */
MUST_USE bool json_items_read(struct source *source, struct collector *collector,
                              struct error *err);

#endif
