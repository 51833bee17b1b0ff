#include "planner/pack/one_pod.h"

#include "planner/pack/place.h"

uint32_t purchase_for_one(struct draft *draft, uint32_t class)
{
    const struct market *market = &draft->context->market;
    const size_t mark = draft_mark(draft);
    uint32_t refusals = 0;
    if (class_lacks_friends(&draft->occupancy, class))
        return NONE;
    EACH (id, market->suitable[class]) {
        const struct machine *machine = &market->machines.at[*id];
        draft->work++;
        if (!class_fits_room(draft_class(draft, class), machine->room))
            continue;
        draft->work += machine->sites.len / 2;
        if (market->has_limits && occupancy_exceeded_limit(&draft->occupancy, machine->sites.at[0]))
            continue;
        EACH (site, machine->sites) {
            const uint32_t node = bit_test(draft_class(draft, class)->sites, *site)
                                      ? draft_launch(draft, *site)
                                      : NONE;
            if (node != NONE && draft_place(draft, class, node))
                return node;
            draft_undo(draft, mark);
            if (node != NONE && draft_gives_up(draft, ++refusals))
                return NONE;
        }
    }
    return NONE;
}

bool place_or_purchase(struct draft *draft, uint32_t class, int32_t count)
{
    return place_class(draft, class, count) || purchase_for_one(draft, class) != NONE;
}
