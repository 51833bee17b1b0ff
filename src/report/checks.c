#include "report/checks.h"

#include "report/page.h"

/* A machine of the user's own has no price, and is no part of the bill. One in a pool has one that
 * the price list lacks, and counting it as 0 would pass any limit. */
static size_t count_unpriced(const struct cluster *cluster, const struct plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->nodes_before; i++)
        count += !plan->nodes.at[i].removed && cluster->nodes.at[i].price_source == PRICE_UNKNOWN &&
                 cluster->nodes.at[i].group != NONE;
    return count;
}

note_vec failed_checks(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                       struct checks checks)
{
    const size_t unpriced = count_unpriced(cluster, plan);
    note_vec failures = {0};
    if (checks.fail_on & FAIL_ON_UNPLACED && plan->unplaced.len)
        PUSH(arena, failures,
             arena_format(arena, "--fail-on unplaced: the plan leaves %s without a node",
                          format_many(arena, plan->unplaced.len, "pod")));
    if (checks.fail_on & FAIL_ON_WARNINGS && plan->warnings.len)
        PUSH(arena, failures,
             arena_format(arena, "--fail-on warnings: the plan has %s",
                          format_many(arena, plan->warnings.len, "warning")));
    if (checks.max_cost == NO_MAX_COST)
        return failures;
    if (plan->cost_after > checks.max_cost)
        PUSH(arena, failures,
             arena_format(
                 arena,
                 "--max-cost: the cluster would cost $%.10g an hour, which is more than $%.10g",
                 money_units(plan->cost_after), money_units(checks.max_cost)));
    else if (unpriced)
        PUSH(arena, failures,
             arena_format(arena,
                          "--max-cost: the cost is not known, as the price list lacks %s of a pool "
                          "or node group",
                          format_many(arena, unpriced, "node")));
    return failures;
}
