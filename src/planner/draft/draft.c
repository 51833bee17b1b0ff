#include "planner/draft/draft.h"

#include "constraints/wishes.h"
#include "planner/draft/fit.h"
#include "planner/draft/score.h"

enum {
    WORK_CHECK = 2,
    WORK_CHANGE = 3,
};

static void add_marks(struct draft *draft)
{
    const struct problem *problem = draft->problem;
    struct arena *arena = &draft->occupancy.arena;
    draft->class_marks = NEW_ARRAY(arena, uint32_t, problem->classes.len);
    draft->shelf_places = NEW_ARRAY(arena, uint32_t, problem->classes.len);
    draft->tally_marks = NEW_ARRAY(arena, uint32_t, problem->tallies.len);
}

void draft_init(struct draft *draft, const struct context *context, enum strictness strictness)
{
    const struct problem *problem = context->problem;
    struct arena *arena = &draft->occupancy.arena;
    *draft = (struct draft){.context = context,
                            .problem = problem,
                            .rng = {problem->policy->seed},
                            .pod_cap = INT32_MAX,
                            .first_zone = NONE};
    occupancy_init(&draft->occupancy, problem, strictness);
    draft->loose = NEW_ARRAY(arena, int32_t, problem->classes.len);
    draft->placed = NEW_ARRAY(arena, int32_t, problem->classes.len);
    draft->storage_room =
        COPY_ARRAY(arena, context->local_storage.room.at, context->local_storage.room.len);
    draft->gang_members = NEW_ARRAY(arena, int32_t, problem->cluster->gangs.len);
    for (size_t gang = 0; gang < problem->cluster->gangs.len; gang++)
        draft->gang_members[gang] = problem->cluster->gangs.at[gang].running;
    add_marks(draft);
    for (size_t c = 0; c < problem->classes.len; c++) {
        const struct pod_class *class = &problem->classes.at[c];
        (class->role == ROLE_PENDING ? draft->loose : draft->placed)[c] = (int32_t) class->pods.len;
    }
    for (uint32_t node = 0; node < problem->sites.existing; node++) {
        struct node_notes notes = {0};
        EACH (entry, draft_node(draft, node)->entries)
            notes.worth += entry->count * draft_value(draft, entry->class);
        PUSH(arena, draft->notes, notes);
        score_node(draft, node, 1);
    }
}

void draft_fork(struct draft *fork, const struct draft *origin, uint64_t seed)
{
    const struct problem *problem = origin->problem;
    struct arena *arena = &fork->occupancy.arena;
    *fork = *origin;
    occupancy_fork(&fork->occupancy, &origin->occupancy);
    fork->journal = (change_vec){0};
    fork->scratch = (struct arena){0};
    fork->rng = (struct rng){seed};
    fork->work = 0;
    VEC_DETACH(arena, fork->notes);
    VEC_DETACH(arena, fork->spares);
    fork->loose = COPY_ARRAY(arena, origin->loose, problem->classes.len);
    fork->placed = COPY_ARRAY(arena, origin->placed, problem->classes.len);
    fork->storage_room =
        COPY_ARRAY(arena, origin->storage_room, origin->context->local_storage.room.len);
    fork->gang_members = COPY_ARRAY(arena, origin->gang_members, problem->cluster->gangs.len);
    add_marks(fork);
}

void draft_free(struct draft *draft)
{
    arena_free(&draft->scratch);
    occupancy_free(&draft->occupancy);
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
        score_add_pods(draft, change.subject, change.node, forward ? change.count : -change.count);
        break;
    case CHANGE_CLAIM:
        if (forward)
            draft->notes.at[draft->spares.at[--draft->spares.len]].spare = false;
        else
            release(draft, change.node);
        break;
    default:
        score_switch_node(draft, change.node, change.subject,
                          forward == (change.kind == CHANGE_OPEN));
    }
}

static void record(struct draft *draft, struct change change)
{
    PUSH(&draft->occupancy.arena, draft->journal, change);
    apply(draft, change, true);
}

static bool strands_accelerator(const struct draft *draft, uint32_t class, uint32_t node)
{
    if (!draft->spares_accelerators || !draft->context->accelerators.len ||
        draft->occupancy.strictness == CHECK_EXACT)
        return false;
    const struct fit fit = fit_of(draft, class);
    return fit.accelerators == 0 && fit_strands(&fit, node) > 0;
}

bool draft_admits(const struct draft *draft, uint32_t class, uint32_t node)
{
    const struct occupancy *occupancy = &draft->occupancy;
    if (node_is_launched(occupancy, node))
        return draft_node(draft, node)->pods < draft->pod_cap &&
               !draft_class(draft, class)->is_agent && admits(occupancy, class, node) &&
               (draft_class(draft, class)->role != ROLE_MOVABLE ||
                !strands_accelerator(draft, class, node));
    if (draft_is_home(draft, class, node))
        return admits_back(occupancy, class, node);
    return admits(occupancy, class, node) && !strands_accelerator(draft, class, node);
}

bool draft_place(struct draft *draft, uint32_t class, uint32_t node)
{
    const int64_t unmet = draft->score.unmet;
    draft->work += WORK_CHECK + draft_class(draft, class)->check_work;
    if (!draft_admits(draft, class, node))
        return false;
    record(draft, (struct change){CHANGE_ADD, node, class, 1});
    if (!draft->insists)
        return true;
    /* Preferences for sites may exclude each other, so the best that can be had is enough. */
    const struct pod_class *pods = draft_class(draft, class);
    const uint32_t site = draft_node(draft, node)->site;
    if (bit_test(pods->liked, site) && draft->score.unmet - site_penalty(pods, site) <= unmet)
        return true;
    draft_undo(draft, draft_mark(draft) - 1);
    return false;
}

void draft_lift(struct draft *draft, uint32_t class, uint32_t node, int32_t count)
{
    record(draft, (struct change){CHANGE_ADD, node, class, -count});
}

static void lift_from(struct draft *draft, uint32_t node, bool residents_too, id_vec *lifted)
{
    const struct berth *berth = draft_node(draft, node);
    for (size_t i = berth->entries.len; i-- > 0;) {
        const struct entry entry = berth->entries.at[i];
        const int32_t count =
            residents_too ? entry.count * class_needs_new_home(draft_class(draft, entry.class))
                          : entry_arrivals(entry);
        if (!count)
            continue;
        ids_add(&draft->scratch, lifted, entry.class);
        draft_lift(draft, entry.class, node, count);
    }
}

void draft_lift_arrivals(struct draft *draft, uint32_t node, id_vec *lifted)
{
    lift_from(draft, node, false, lifted);
}

void draft_lift_placeable(struct draft *draft, uint32_t node, id_vec *lifted)
{
    lift_from(draft, node, true, lifted);
}

uint32_t draft_add_berth(struct draft *draft)
{
    PUSH(&draft->occupancy.arena, draft->notes, (struct node_notes){0});
    return occupancy_add_berth(&draft->occupancy);
}

void draft_reopen(struct draft *draft, uint32_t node)
{
    record(draft, (struct change){CHANGE_OPEN, node, node, 0});
}

bool draft_open(struct draft *draft, uint32_t node, uint32_t site)
{
    if (occupancy_exceeded_limit(&draft->occupancy, site))
        return false;
    record(draft, (struct change){CHANGE_OPEN, node, site, 0});
    return true;
}

uint32_t draft_launch(struct draft *draft, uint32_t site)
{
    if (occupancy_exceeded_limit(&draft->occupancy, site))
        return NONE;
    if (!draft->spares.len)
        release(draft, draft_add_berth(draft));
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

void draft_release(struct draft *draft, uint32_t class)
{
    draft_hold_back(draft, class,
                    draft->loose[class] + draft->placed[class] -
                        (int32_t)draft_class(draft, class)->pods.len);
}

bool draft_gives_up(struct draft *draft, uint32_t refusals)
{
    enum {
        FEW_REFUSALS = 128,
        MOST_LATE_REFUSALS = 2000000,
    };
    return refusals > FEW_REFUSALS && policy_is_halted(draft->problem->policy) &&
           ++draft->late_refusals > MOST_LATE_REFUSALS;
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
