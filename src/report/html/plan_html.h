/* A plan as one HTML file that fetches nothing. The costs are plain HTML; the rest is drawn by the
 * scripts in this folder. */
#ifndef REPORT_HTML_PLAN_HTML_H
#define REPORT_HTML_PLAN_HTML_H

#include <stdio.h>

#include "model/node_facts.h"
#include "report/notes.h"

struct html_subject {
    const struct cluster *cluster;
    const struct plan *plan;
    struct unit_prices weights; /* for splitting a node's price */
    int64_t now;
    note_vec failures;
};

void write_plan_html(FILE *out, const struct html_subject *subject);

#endif
