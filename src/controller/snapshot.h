/* Reads a cluster once, with the right to list and no other. */
#ifndef CONTROLLER_SNAPSHOT_H
#define CONTROLLER_SNAPSHOT_H

#include "doc/reader.h"
#include "kube/config.h"

/* A failure names every right that is missing. `forgone` gets those that a plan can do without. */
MUST_USE bool snapshot_read(const struct kube_config *config, struct document_sink sink,
                            struct text *forgone, struct error *err);

#endif
