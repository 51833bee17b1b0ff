/* Reads a top-level JSON value without holding all of its "items" at once. */
#ifndef DOC_JSON_STREAM_H
#define DOC_JSON_STREAM_H

#include "doc/collector.h"
#include "doc/json_parser.h"
#include "doc/source.h"

/* Reads the one object or array that `source` is at. */
MUST_USE bool json_stream_read(struct source *source, struct json_parser *parser,
                               struct collector *collector, struct error *err);

#endif
