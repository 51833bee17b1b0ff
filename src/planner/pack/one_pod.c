#include "planner/pack/one_pod.h"

#include "planner/pack/place.h"

uint32_t purchase_for_one(struct draft *draft, uint32_t class)
{
    const struct market *market = &draft->context->market;
    const size_t mark = draft_mark(draft);
    EACH (id, market->suitable[class]) {
        const struct machine *machine = &market->machines.at[*id];
        draft->work++;
        if (!class_fits_room(draft_class(draft, class), machine->room))
            continue;
        draft->work += machine->sites.len / 2;
        EACH (site, machine->sites) {
            const uint32_t node = bit_test(draft_class(draft, class)->sites, *site)
                                      ? draft_launch(draft, *site)
                                      : NONE;
            if (node != NONE && draft_place(draft, class, node))
                return node;
            draft_undo(draft, mark);
        }
    }
    return NONE;
}

bool place_or_purchase(struct draft *draft, uint32_t class, int32_t count)
{
    return place_class(draft, class, count) || purchase_for_one(draft, class) != NONE;
}
