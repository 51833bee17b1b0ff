#include "report/html/plan_html.h"

#include <time.h>

#include "base/utf8.h"
#include "report/html/page_data.h"
#include "report/page.h"
#include "report/phrases.h"

static const unsigned char style[] = {
#include "report_style.inc"
};
static const unsigned char body[] = {
#include "report_body.inc"
};
static const unsigned char script[] = {
#include "report_script.inc"
};

/* The policy lets nothing be fetched, and no script turn a string into markup. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Stowage plan</title>\n";

struct view {
    FILE *out;
    struct arena *arena;
    const struct plan *plan;
};

static void put_paragraph(const struct view *view, const char *class, const char *chars)
{
    if (!chars[0])
        return;
    fprintf(view->out, "<p class=\"%s\">", class);
    for (const char *c = utf8_printable(view->arena, chars); *c; c++)
        fprintf(view->out, strchr("<>&", *c) ? "&#%d;" : "%c", *c);
    fputs("</p>\n", view->out);
}

/* The bar shows the cost beside the dearest of the three. */
static void put_cost(const struct view *view, const char *id, const char *title, money cost,
                     const char *remark)
{
    const double most = (double)MAX(MAX(view->plan->cost_before, view->plan->cost_after), 1);
    fprintf(view->out,
            "<div class=\"card\" id=\"%s\"><h2>%s</h2><p><strong>%s</strong> a month</p>"
            "<div class=\"bar\"><span style=\"width:%.1f%%\"></span></div><p>%s an hour, "
            "%s</p></div>\n",
            id, title, format_monthly(view->arena, cost), 100 * (double)cost / most,
            format_dollars(view->arena, money_units(cost)), remark);
}

static void put_title(const struct view *view, int64_t now)
{
    const struct plan *plan = view->plan;
    const money saving = plan->cost_before - plan->cost_after;
    char date[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){now}, &parts))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &parts);
    fprintf(view->out, "<p class=\"faint\">Stowage plan, %s</p>\n<h1>", date);
    if (saving > 0)
        fprintf(view->out, "This cluster could cost %s a month less (%.0f%%)",
                format_monthly(view->arena, saving),
                100 * (double)saving / (double)plan->cost_before);
    else if (saving < 0)
        fprintf(view->out, "This plan adds %s a month", format_monthly(view->arena, -saving));
    else
        fputs("This plan leaves the cost as it is", view->out);
    fputs("</h1>\n", view->out);
}

static void put_summary(const struct view *view, const struct html_subject *subject)
{
    const struct plan *plan = view->plan;
    struct arena *arena = view->arena;
    fputs("<header>\n", view->out);
    put_title(view, subject->now);
    put_paragraph(view, "lead",
                  arena_format(arena, "Plan: %s.", phrase_deeds(arena, subject->cluster, plan)));
    EACH (failure, subject->failures)
        put_paragraph(view, "bad", arena_format(arena, "Failed %s.", *failure));
    fputs("<div class=\"cards\">\n", view->out);
    put_cost(view, "cost-before", "Now", plan->cost_before,
             format_many(arena, plan->nodes_before - plan->unregistered, "node"));
    put_cost(view, "cost-after", "After the plan", plan->cost_after,
             format_many(arena, plan->nodes_after - plan->unregistered, "node"));
    put_cost(view, "cost-floor", "Proven floor", plan->lower_bound, "which no plan can beat");
    fputs("</div>\n", view->out);
    put_paragraph(view, "remark", phrase_saving(arena, plan));
    put_paragraph(view, "remark", phrase_bound(arena, plan));
    put_paragraph(view, "faint", phrase_assumptions(arena, plan));
    const note_vec safeguarded = phrase_safeguards(arena, plan, false);
    EACH (line, safeguarded)
        put_paragraph(view, "remark", arena_format(arena, "The cost of safety, %s.", *line));
    const note_vec notes = reader_notes(arena, subject->cluster, plan, SIZE_MAX);
    EACH (note, notes)
        put_paragraph(view, "faint", *note);
    fputs("</header>\n", view->out);
}

void write_plan_html(FILE *out, const struct html_subject *subject)
{
    struct arena arena = {0};
    fprintf(out, "%s<style>\n%s</style>\n</head>\n<body>\n", head, style);
    put_summary(&(struct view){out, &arena, subject->plan}, subject);
    fprintf(out, "%s<script type=\"application/json\" id=\"data\">\n", body);
    write_page_data(&(struct writer){.out = out, .format = WRITE_JSON, .is_in_html = true},
                    subject);
    fprintf(out, "</script>\n<script>\n'use strict';\n%s</script>\n</body>\n</html>\n", script);
    arena_free(&arena);
}
