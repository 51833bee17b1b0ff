#include "report/notes.h"

#include "report/page.h"

note_vec price_notes(struct arena *arena, const struct cluster *cluster, const struct plan *plan)
{
    note_vec notes = {0};
    size_t priced = 0, unpriced = 0, estimated = 0, spot = 0;
    for (size_t i = 0; i < plan->nodes.len; i++) {
        const struct plan_node *node = &plan->nodes.at[i];
        const bool has_price = node->offering || cluster->nodes.at[i].priced;
        const sym capacity_type =
            node->offering ? node->offering->capacity_type : cluster->nodes.at[i].capacity_type;
        *(has_price ? &priced : &unpriced) += 1;
        estimated += node->estimated;
        spot += has_price && capacity_type == SYM_SPOT;
    }
    if (cluster->price_date && priced) {
        PUSH(arena, notes,
             arena_format(arena, "Prices are AWS's for %s, as of %s%s.", cluster->price_region,
                          cluster->price_date,
                          cluster->other_region
                              ? "; they stand in for those of your region, as estimates"
                              : ""));
        if (spot)
            PUSH(arena, notes,
                 arena_format(arena,
                              "Spot prices are estimates: %g%% below on-demand (--spot-discount).",
                              100 * cluster->spot_discount));
    } else if (estimated) {
        PUSH(arena, notes,
             arena_format(arena, "The price of %s is an estimate.",
                          format_many(arena, estimated, "node")));
    }
    if (unpriced)
        PUSH(arena, notes,
             arena_format(arena, "No price is known for %s, counted as $0.",
                          format_many(arena, unpriced, "node")));
    return notes;
}

const char *notice_format(struct arena *arena, const struct notice *notice)
{
    if (!notice->first[0])
        return notice->message;
    if (notice->count == 1)
        return arena_format(arena, "%s: %s", notice->first, notice->message);
    return arena_format(arena, "%s and %s more: %s", notice->first,
                        format_count(arena, notice->count - 1), notice->message);
}
