/* Builds trees from libyaml's events, one document or list item at a time. */
#ifndef DOC_YAML_STREAM_H
#define DOC_YAML_STREAM_H

#include "doc/collector.h"
#include "doc/source.h"

/* Aliases may add this many values to one object. */
enum {
    YAML_MAX_ALIAS_VALUES = 1000 * 1000
};

/* Reads `source` to its end. */
MUST_USE bool yaml_stream_read(struct source *source, struct collector *collector,
                               struct error *err);

#endif
