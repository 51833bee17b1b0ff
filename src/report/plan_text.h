/* A plan for people: a summary that fits a screen or, `wide`, every step and every group. */
#ifndef REPORT_PLAN_TEXT_H
#define REPORT_PLAN_TEXT_H

#include "model/plan.h"
#include "report/page.h"

void print_plan(struct page *page, const struct cluster *cluster, const struct plan *plan,
                bool wide);
void print_warnings(struct page *page, const struct plan *plan, bool wide);

#endif
