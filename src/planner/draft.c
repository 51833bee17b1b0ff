#include "planner/draft.h"

enum {
    WORK_CHECK = 2,
    WORK_CHANGE = 3,
};

void draft_init(struct draft *draft, const struct context *context, enum strictness strictness)
{
    const struct problem *problem = context->problem;
    struct arena *arena = &draft->occupancy.arena;
    *draft = (struct draft){.context = context,
                            .problem = problem,
                            .rng = {problem->policy->seed},
                            .pod_cap = INT32_MAX};
    occupancy_init(&draft->occupancy, problem, strictness);
    draft->loose = NEW_ARRAY(arena, int32_t, problem->classes.len);
    draft->placed = NEW_ARRAY(arena, int32_t, problem->classes.len);
    draft->class_marks = NEW_ARRAY(arena, uint32_t, problem->classes.len);
    draft->shelf_places = NEW_ARRAY(arena, uint32_t, problem->classes.len);
    draft->tally_marks = NEW_ARRAY(arena, uint32_t, problem->tallies.len);
    for (size_t c = 0; c < problem->classes.len; c++) {
        const struct pod_class *class = &problem->classes.at[c];
        (class->role == ROLE_PENDING ? draft->loose : draft->placed)[c] = (int32_t) class->pods.len;
    }
    for (uint32_t node = 0; node < problem->sites.existing; node++) {
        PUSH(arena, draft->notes, (struct node_notes){0});
        draft->score.cost += site_cost(problem, node);
    }
}

void draft_free(struct draft *draft)
{
    arena_free(&draft->scratch);
    occupancy_free(&draft->occupancy);
}

static void add_pods(struct draft *draft, uint32_t class, uint32_t node, int32_t count)
{
    occupancy_add(&draft->occupancy, class, node, count);
    draft->loose[class] -= count;
    draft->placed[class] += count;
    draft->notes.at[node].worth += count * draft_value(draft, class);
}

static void switch_node(struct draft *draft, uint32_t node, uint32_t site, bool open)
{
    const money cost = (open ? 1 : -1) * site_cost(draft->problem, site);
    if (open)
        occupancy_open(&draft->occupancy, node, site);
    else
        occupancy_close(&draft->occupancy, node);
    draft->score.cost += cost;
    draft->notes.at[node].worth = 0;
    if (node_is_launched(&draft->occupancy, node))
        draft->score.fallback +=
            (double)cost *
            draft->context->market.tier_of_pool[site_pool(&draft->problem->sites, site)];
}

static void release(struct draft *draft, uint32_t node)
{
    draft->notes.at[node].spare = true;
    PUSH(&draft->occupancy.arena, draft->spares, node);
}

static void apply(struct draft *draft, struct change change, bool forward)
{
    draft->work += WORK_CHANGE;
    switch (change.kind) {
    case CHANGE_ADD:
        add_pods(draft, change.subject, change.node, forward ? change.count : -change.count);
        break;
    case CHANGE_CLAIM:
        if (forward)
            draft->notes.at[draft->spares.at[--draft->spares.len]].spare = false;
        else
            release(draft, change.node);
        break;
    default:
        switch_node(draft, change.node, change.subject, forward == (change.kind == CHANGE_OPEN));
    }
}

static void record(struct draft *draft, struct change change)
{
    PUSH(&draft->occupancy.arena, draft->journal, change);
    apply(draft, change, true);
}

bool draft_place(struct draft *draft, uint32_t class, uint32_t node)
{
    draft->work += WORK_CHECK;
    if (node_is_launched(&draft->occupancy, node) &&
        (draft_node(draft, node)->pods >= draft->pod_cap || draft_class(draft, class)->is_agent))
        return false;
    if (!admits(&draft->occupancy, class, node))
        return false;
    record(draft, (struct change){CHANGE_ADD, node, class, 1});
    return true;
}

void draft_lift(struct draft *draft, uint32_t class, uint32_t node, int32_t count)
{
    record(draft, (struct change){CHANGE_ADD, node, class, -count});
}

void draft_lift_arrivals(struct draft *draft, uint32_t node, id_vec *lifted)
{
    const struct berth *berth = draft_node(draft, node);
    for (size_t i = berth->entries.len; i-- > 0;) {
        const struct entry entry = berth->entries.at[i];
        if (!entry_arrivals(entry))
            continue;
        ids_add(&draft->scratch, lifted, entry.class);
        draft_lift(draft, entry.class, node, entry_arrivals(entry));
    }
}

bool draft_open(struct draft *draft, uint32_t node, uint32_t site)
{
    if (node_is_launched(&draft->occupancy, node) &&
        occupancy_exceeded_limit(&draft->occupancy, site))
        return false;
    record(draft, (struct change){CHANGE_OPEN, node, site, 0});
    return true;
}

uint32_t draft_launch(struct draft *draft, uint32_t site)
{
    if (occupancy_exceeded_limit(&draft->occupancy, site))
        return NONE;
    if (!draft->spares.len) {
        PUSH(&draft->occupancy.arena, draft->notes, (struct node_notes){0});
        release(draft, occupancy_add_berth(&draft->occupancy));
    }
    const uint32_t node = LAST(draft->spares);
    record(draft, (struct change){CHANGE_CLAIM, node, 0, 0});
    record(draft, (struct change){CHANGE_OPEN, node, site, 0});
    return node;
}

void draft_close(struct draft *draft, uint32_t node)
{
    record(draft, (struct change){CHANGE_CLOSE, node, draft_node(draft, node)->site, 0});
}

void draft_hold_back(struct draft *draft, uint32_t class, int32_t count)
{
    draft->loose[class] -= count;
    EACH (tally, draft_class(draft, class)->feeds)
        draft->occupancy.counts[*tally].loose -= count;
}

void draft_undo(struct draft *draft, size_t mark)
{
    while (draft->journal.len > mark)
        apply(draft, draft->journal.at[--draft->journal.len], false);
}

void draft_save(const struct draft *draft, size_t mark, struct arena *arena, change_vec *saved)
{
    saved->len = 0;
    VEC_RESERVE(arena, *saved, draft->journal.len - mark);
    for (size_t i = mark; i < draft->journal.len; i++)
        saved->at[saved->len++] = draft->journal.at[i];
}

void draft_redo(struct draft *draft, change_vec saved)
{
    EACH (change, saved)
        record(draft, *change);
}

void draft_commit(struct draft *draft)
{
    EACH (change, draft->journal)
        if (change->kind == CHANGE_CLOSE && node_is_launched(&draft->occupancy, change->node) &&
            !draft_node(draft, change->node)->open && !draft->notes.at[change->node].spare)
            release(draft, change->node);
    draft->journal.len = 0;
}
