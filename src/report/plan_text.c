#include "report/plan_text.h"

#include <math.h>

#include "report/notes.h"
#include "report/sections.h"

static void add_clause(struct text *text, const char *verb, uint64_t count, const char *noun)
{
    if (!count)
        return;
    text_separate(text, ", ");
    text_format(text, "%s %s", verb, format_many(text->arena, count, noun));
}

static void print_headline(const struct text_view *view)
{
    const struct plan *plan = view->plan;
    struct text deeds = {.arena = view->arena};
    uint32_t preempted = 0;
    EACH (step, plan->steps)
        preempted += step->op == STEP_PREEMPT;
    add_clause(&deeds, "update", view->cluster->updates.len, "node");
    add_clause(&deeds, "launch", plan->nodes.len - plan->nodes_before, "node");
    add_clause(&deeds, "place", plan->placed, "pod");
    add_clause(&deeds, "move", plan->evictions - preempted, "pod");
    add_clause(&deeds, "preempt", preempted, "pod");
    add_clause(&deeds, "remove", plan->nodes.len - plan->nodes_after, "node");
    if (!deeds.len)
        text_add(&deeds, STR("no change"));
    if (plan->unplaced.len)
        text_format(&deeds, "; %s fit%s nowhere",
                    format_many(view->arena, plan->unplaced.len, "pod"),
                    plan->unplaced.len == 1 ? "s" : "");
    page_line(view->page, TONE_HEADING, "Plan: %s.", text_chars(&deeds));
}

static void add_cost_row(const struct text_view *view, struct grid *grid, const char *title,
                         uint32_t nodes, money cost)
{
    struct arena *arena = view->arena;
    GRID_ROW(grid, title, format_count(arena, nodes), format_dollars(arena, money_units(cost)),
             format_dollars(arena, money_units(cost) * HOURS_A_MONTH));
}

static void print_bound(const struct text_view *view)
{
    const double cost = money_units(view->plan->cost_after),
                 bound = money_units(view->plan->lower_bound);
    if (bound <= 0)
        return;
    page_wrap(
        view->page, TONE_PLAIN, 2,
        view->plan->cost_after == view->plan->lower_bound
            ? "No plan for these pods costs less."
            : arena_format(
                  view->arena,
                  "No plan for these pods costs less than %s an hour; this one is within %.1f%%.",
                  format_dollars(view->arena, bound), ceil(1000 * (cost / bound - 1) - 1e-4) / 10));
}

static void print_costs(const struct text_view *view)
{
    const struct plan *plan = view->plan;
    struct grid grid = {.page = view->page, .layout = "lrrr"};
    struct text use = {.arena = view->arena};
    GRID_ROW(&grid, "", "NODES", "AN HOUR", "A MONTH");
    add_cost_row(view, &grid, "Now", plan->nodes_before, plan->cost_before);
    add_cost_row(view, &grid, "After", plan->nodes_after, plan->cost_after);
    page_blank(view->page);
    grid_print(&grid, 2);
    print_bound(view);
    EACH (resource, plan->utilisation) {
        if (resource->allocatable <= 0)
            continue;
        text_add(&use, use.len ? STR(", ") : STR("Requested after the plan: "));
        text_format(&use, "%s %.0f%%",
                    resource->resource == SYM_PODS ? "pod slots"
                                                   : name_of(view->cluster, resource->resource),
                    100 * resource->requested / resource->allocatable);
    }
    page_wrap(view->page, TONE_PLAIN, 2, text_chars(&use));
}

static void print_notes(const struct text_view *view)
{
    enum {
        MOST_KINDS = 6
    };
    const struct cluster *cluster = view->cluster;
    const size_t kinds = rows_shown(view, cluster->skipped.len, MOST_KINDS);
    note_vec notes = price_notes(view->arena, cluster, view->plan);
    struct text skipped = {.arena = view->arena};
    for (size_t i = 0; i < kinds; i++)
        text_format(&skipped, "%s%s %s",
                    i ? ", " : "Skipped: ", format_count(view->arena, cluster->skipped.at[i].count),
                    name_of(cluster, cluster->skipped.at[i].kind));
    if (kinds < cluster->skipped.len)
        text_format(&skipped, " and %zu other kinds", cluster->skipped.len - kinds);
    if (skipped.len)
        PUSH(view->arena, notes, arena_format(view->arena, "%s.", skipped.at));
    if (notes.len)
        page_blank(view->page);
    EACH (note, notes)
        page_wrap(view->page, TONE_FAINT, 0, *note);
}

void print_plan(struct page *page, const struct cluster *cluster, const struct plan *plan,
                bool wide)
{
    const struct text_view view = {page, &page->arena, cluster, plan, wide};
    print_headline(&view);
    if (wide)
        print_steps(&view);
    print_launches(&view);
    print_removals(&view);
    print_costs(&view);
    print_saving(&view);
    print_blockers(&view);
    if (wide)
        print_kept(&view);
    print_intruders(&view);
    print_unplaced(&view);
    print_unmet(&view);
    print_notes(&view);
}

void print_warnings(struct page *page, const struct plan *plan, bool wide)
{
    enum {
        MOST_WARNINGS = 4
    };
    const size_t shown =
        rows_shown(&(struct text_view){.wide = wide}, plan->warnings.len, MOST_WARNINGS);
    for (size_t i = 0; i < shown; i++)
        page_line(page, TONE_PLAIN, "warning: %s",
                  notice_format(&page->arena, &plan->warnings.at[i]));
    if (shown < plan->warnings.len)
        page_line(page, TONE_PLAIN, "warning: %zu more, which -o wide lists",
                  plan->warnings.len - shown);
}
