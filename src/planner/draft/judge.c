#include "planner/draft/judge.h"

#include <math.h>

static bool guards_hold(struct draft *draft, uint32_t class, id_vec nodes)
{
    const uint32_t gang = draft_class(draft, class)->gang;
    if (gang != NONE && draft->keeps_gangs && gang_is_broken(draft, gang))
        return false;
    EACH (tally, draft_class(draft, class)->feeds) {
        if (draft->tally_marks[*tally] == draft->mark_stamp)
            continue;
        draft->tally_marks[*tally] = draft->mark_stamp;
        EACH (guard, draft->problem->tallies.at[*tally].guards) {
            draft->work += 2;
            if (!guard_still_holds(&draft->occupancy, guard, nodes))
                return false;
        }
    }
    return true;
}

static id_vec nodes_changed(struct draft *draft, size_t mark)
{
    id_vec nodes = {0};
    for (size_t i = mark; i < draft->journal.len; i++) {
        const uint32_t node = draft->journal.at[i].node;
        if (draft->notes.at[node].mark != draft->mark_stamp)
            PUSH(&draft->scratch, nodes, node);
        draft->notes.at[node].mark = draft->mark_stamp;
    }
    return nodes;
}

bool changes_settled(struct draft *draft, size_t mark)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    draft->mark_stamp++;
    const id_vec nodes = nodes_changed(draft, mark);
    bool holds = true;
    for (size_t i = mark; i < draft->journal.len && holds; i++)
        holds = draft->journal.at[i].kind != CHANGE_ADD ||
                guards_hold(draft, draft->journal.at[i].subject, nodes);
    arena_rewind(&draft->scratch, scratch);
    return holds;
}

/* A class's placed pods are its oldest, so a change in their number concerns those at the margin. A
 * running pod outranks every pending one. */
static void list_margin(struct draft *draft, uint32_t class, int32_t gained, ranked_vec *margin)
{
    const struct pod_class *pods = draft_class(draft, class);
    const int32_t now = draft->placed[class];
    for (int32_t i = MIN(now, now - gained); i < MAX(now, now - gained); i++)
        PUSH(&draft->scratch, *margin,
             (struct ranked){pods->role == ROLE_MOVABLE ? -1.0 : draft_rank(draft, class, i),
                             gained > 0});
}

int placement_gain(struct draft *draft, size_t mark)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const change_vec changes = {draft->journal.at ? draft->journal.at + mark : NULL,
                                draft->journal.len - mark, 0};
    uint32_t *gained = draft->class_marks;
    ranked_vec margin = {0};
    int balance = 0;
    EACH (change, changes)
        if (change->kind == CHANGE_ADD)
            gained[change->subject] = 0;
    EACH (change, changes)
        if (change->kind == CHANGE_ADD)
            gained[change->subject] += (uint32_t)change->count;
    EACH (change, changes) {
        if (change->kind == CHANGE_ADD && gained[change->subject]) {
            list_margin(draft, change->subject, (int32_t)gained[change->subject], &margin);
            gained[change->subject] = 0;
        }
    }
    SORT(margin, ranked_compare);
    for (size_t i = 0; i < margin.len && (!balance || margin.at[i].key == margin.at[i - 1].key);
         i++)
        balance += margin.at[i].id ? 1 : -1;
    arena_rewind(&draft->scratch, scratch);
    return balance;
}

int score_compare(struct score a, struct score b)
{
    if (fabs(a.fallback - b.fallback) > 0.5)
        return COMPARE(a.fallback, b.fallback);
    return a.cost != b.cost ? COMPARE(a.cost, b.cost) : COMPARE(a.unmet, b.unmet);
}

static bool lift_unsettled_on(struct draft *draft, const bitword *unsettled, uint32_t node)
{
    const struct berth *berth = draft_node(draft, node);
    bool lifted = false;
    for (size_t i = berth->entries.len; i-- > 0;) {
        const struct entry entry = berth->entries.at[i];
        if (!entry_arrivals(entry) || !bit_test(unsettled, entry.class))
            continue;
        for (int32_t left = entry_arrivals(entry); left > 0; left--) {
            const size_t mark = draft_mark(draft);
            draft_lift(draft, entry.class, node, 1);
            if (admits(&draft->occupancy, entry.class, node)) {
                draft_undo(draft, mark);
                break;
            }
            lifted = true;
        }
    }
    if (lifted && node_is_launched(&draft->occupancy, node) && !berth->entries.len)
        draft_close(draft, node);
    return lifted;
}

/* NULL if there are none. In the scratch arena. */
static const bitword *unsettled_classes(struct draft *draft)
{
    bitword *unsettled = NULL;
    EACH (class, draft->context->order_dependent) {
        if (!draft->placed[*class] || class_is_settled(&draft->occupancy, *class))
            continue;
        if (!unsettled)
            unsettled = bitset_new(&draft->scratch, draft->problem->classes.len);
        bit_set(unsettled, *class);
    }
    return unsettled;
}

bool lift_unsettled(struct draft *draft)
{
    const enum strictness strictness = draft->occupancy.strictness;
    const struct arena_point scratch = arena_mark(&draft->scratch);
    bool any = false, lifted = true;
    draft->occupancy.strictness = CHECK_SETTLED;
    while (lifted) {
        const bitword *unsettled = unsettled_classes(draft);
        lifted = false;
        for (uint32_t node = (uint32_t)draft->occupancy.nodes.len; unsettled && node-- > 0;)
            lifted |= lift_unsettled_on(draft, unsettled, node);
        any |= lifted;
    }
    draft->occupancy.strictness = strictness;
    arena_rewind(&draft->scratch, scratch);
    return any;
}
