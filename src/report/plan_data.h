/* A plan as JSON or YAML. The format is a public contract: see docs/formats.md. */
#ifndef REPORT_PLAN_DATA_H
#define REPORT_PLAN_DATA_H

#include "doc/writer.h"
#include "model/plan.h"

void write_plan(struct writer *writer, const struct cluster *cluster, const struct plan *plan);

void write_labels(struct writer *writer, const char *key, const struct cluster *cluster,
                  label_list labels);

#endif
