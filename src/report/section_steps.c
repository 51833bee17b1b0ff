#include "report/sections.h"

static const char *describe_launch(const struct text_view *view, const struct plan_node *node)
{
    const struct cluster *cluster = view->cluster;
    struct text text = {.arena = view->arena};
    text_format(&text, "%s: %s, %s, %s, pool %s, %s%s an hour", node->name,
                name_of(cluster, node->type->name), name_of(cluster, node->offering->capacity_type),
                name_of(cluster, node->offering->zone), name_of(cluster, node->pool->name),
                node->estimated ? "~" : "", format_dollars(view->arena, money_units(node->price)));
    EACH (label, node->labels)
        text_format(&text, ", %s=%s", name_of(cluster, label->key), name_of(cluster, label->value));
    return text_chars(&text);
}

static const char *describe(const struct text_view *view, const struct step *step)
{
    const struct plan_node *node = &view->plan->nodes.at[step->node];
    if (step->op == STEP_LAUNCH)
        return describe_launch(view, node);
    return arena_format(
        view->arena, "%s to %s",
        key_format(view->arena, view->cluster, view->cluster->pods.at[step->pod].key), node->name);
}

void print_steps(const struct text_view *view)
{
    if (!view->plan->steps.len)
        return;
    page_blank(view->page);
    page_line(view->page, TONE_HEADING, "Steps, in order:");
    EACH (step, view->plan->steps) {
        const struct arena_point mark = arena_mark(view->arena);
        page_line(view->page, TONE_PLAIN, "  %-7s %s", step_op_name(step->op),
                  describe(view, step));
        arena_rewind(view->arena, mark);
    }
}
