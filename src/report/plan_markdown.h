/* A plan's summary as GitHub-flavoured Markdown, short enough for a comment whatever the cluster.
 */
#ifndef REPORT_PLAN_MARKDOWN_H
#define REPORT_PLAN_MARKDOWN_H

#include <stdio.h>

#include "report/notes.h"

void write_plan_markdown(FILE *out, const struct cluster *cluster, const struct plan *plan,
                         note_vec failures);

#endif
