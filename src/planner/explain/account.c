#include "planner/explain/account.h"

#include "constraints/preferences.h"
#include "model/dedication.h"
#include "planner/explain/diagnose.h"

struct accountant {
    struct solution *replay;
    const struct problem *problem;
    const struct cluster *cluster;
    struct arena *arena;
    struct plan *plan;
};

/* A pending DaemonSet pod is pinned to one node, and is wanted only while that node is there. */
static bool went_with_its_node(const struct solution *replay, const struct pod_class *class)
{
    const uint32_t existing = replay->problem->sites.existing,
                   node = bitset_next(class->sites, 0, existing);
    return class->is_agent && node < existing && !solution_node(replay, node)->open &&
           bitset_next(class->sites, node + 1, existing) == existing;
}

static void add_unplaced(const struct accountant *accountant)
{
    struct solution *replay = accountant->replay;
    for (uint32_t c = 0; c < accountant->problem->classes.len; c++) {
        const id_vec pods = solution_class(replay, c)->pods;
        if (!replay->loose[c] || solution_class(replay, c)->role != ROLE_PENDING ||
            went_with_its_node(replay, solution_class(replay, c)))
            continue;
        const char *message = diagnose_unplaced(replay, c, accountant->arena);
        for (size_t i = (size_t)replay->placed[c]; i < pods.len; i++)
            PUSH(accountant->arena, accountant->plan->unplaced,
                 (struct unplaced){pods.at[i], message});
    }
}

static void add_homeless_victims(const struct accountant *accountant)
{
    const struct cluster *cluster = accountant->cluster;
    struct solution *replay = accountant->replay;
    bool *is_bound = NEW_ARRAY(&replay->scratch, bool, cluster->pods.len);
    const char **reasons =
        NEW_ARRAY(&replay->scratch, const char *, accountant->problem->classes.len);
    EACH (step, accountant->plan->steps)
        if (step->op == STEP_BIND)
            is_bound[step->pod] = true;
    EACH (step, accountant->plan->steps) {
        if (step->op != STEP_PREEMPT || is_bound[step->pod] ||
            cluster->pods.at[step->pod].terminating)
            continue;
        const uint32_t class = accountant->problem->class_of[step->pod];
        const struct pod_class *pods = solution_class(replay, class);
        if (!reasons[class] && pods->sample->owner_kind == SYM_EMPTY)
            reasons[class] = "Nothing will recreate it.";
        else if (!reasons[class])
            reasons[class] = class_has_checks(pods) && pods->gang == NONE
                                 ? diagnose_unplaced(replay, class, accountant->arena)
                                 : "Its replacement is not planned.";
        const char *preemptor =
            key_format(accountant->arena, cluster, cluster->pods.at[step->preemptor].key);
        PUSH(accountant->arena, accountant->plan->unplaced,
             (struct unplaced){step->pod, arena_format(accountant->arena, "Preempted by %s. %s",
                                                       preemptor, reasons[class])});
    }
}

static void add_unmet(const struct accountant *accountant, batch_vec batches)
{
    struct solution *replay = accountant->replay;
    struct interner texts = {.arena = accountant->arena};
    reason_vec unmet = {0};
    EACH (batch, batches) {
        EACH (operation, batch->operations) {
            unmet.len = 0;
            if (operation->op == OPERATION_BIND || operation->op == OPERATION_MOVE)
                list_unmet(&replay->occupancy, solution_class(replay, operation->subject),
                           operation->node, &replay->scratch, &unmet);
            EACH (text, unmet)
                PUSH(accountant->arena, accountant->plan->unmet,
                     (struct unmet){operation->pod, intern_copy(&texts, *text, strlen(*text))});
        }
    }
}

static const char *keep_text(const struct accountant *accountant, const char *chars)
{
    return chars ? arena_format(accountant->arena, "%s", chars) : NULL;
}

static void add_holds(const struct accountant *accountant)
{
    struct solution *replay = accountant->replay;
    replay->spares_accelerators = true;
    /* A trial that empties a node must not be blamed for the pods that had none anyway. */
    for (uint32_t c = 0; c < accountant->problem->classes.len; c++)
        solution_hold_back(replay, c, replay->loose[c]);
    for (uint32_t id = 0; id < accountant->cluster->nodes.len; id++) {
        const struct node_protection *protection = &accountant->problem->protection.nodes[id];
        struct plan_node *node = &accountant->plan->nodes.at[id];
        node->staleness = protection->staleness;
        node->why_stale = keep_text(accountant, protection->why_stale);
        node->was_empty = protection->is_empty;
        EACH (hold, protection->holds)
            PUSH(accountant->arena, node->holds,
                 (struct hold){hold->reason, hold->pod, hold->until,
                               keep_text(accountant, hold->detail)});
        if (!node->removed && !node->holds.len) {
            const struct hold found = diagnose_kept(replay, id, accountant->arena);
            PUSH(accountant->arena, node->holds, found);
        }
    }
}

/* Lists every node's and pool's answer to the one pod that the user asks about. */
static void add_inquiry(const struct accountant *accountant, uint32_t class)
{
    struct solution *replay = accountant->replay;
    struct plan *plan = accountant->plan;
    for (uint32_t node = 0; node < accountant->cluster->nodes.len; node++) {
        reason_vec reasons = {0};
        if (solution_node(replay, node)->open)
            explain_refusal(&replay->occupancy, class, node, accountant->arena, &reasons);
        EACH (reason, reasons)
            PUSH(accountant->arena, plan->node_refusals,
                 (struct refusal){node, keep_text(accountant, *reason)});
    }
    for (uint32_t pool = 0;
         pool < accountant->cluster->pools.len && !solution_class(replay, class)->blocked; pool++) {
        const char *reason = diagnose_pool(replay, class, pool, accountant->arena);
        PUSH(accountant->arena, plan->pool_refusals, (struct refusal){pool, reason});
    }
}

static void warn_of_pool(const struct accountant *accountant, uint32_t pool, const char *message)
{
    const char *subject =
        arena_format(accountant->arena, "NodePool %s",
                     name_of(accountant->cluster, accountant->cluster->pools.at[pool].name));
    PUSH(accountant->arena, accountant->plan->warnings, (struct notice){message, subject, 1});
}

static void add_warnings(const struct accountant *accountant)
{
    const struct cluster *cluster = accountant->cluster;
    struct arena *arena = accountant->arena;
    EACH (warning, cluster->warnings)
        PUSH(arena, accountant->plan->warnings, *warning);
    for (uint32_t pool = 0; pool < cluster->pools.len; pool++) {
        const char *empty = diagnose_empty_pool(accountant->problem, pool, arena);
        if (empty)
            warn_of_pool(accountant, pool, empty);
        const obstacle_vec obstacles = accountant->problem->sites.offered.obstacles[pool];
        if (obstacles.len)
            warn_of_pool(accountant, pool, dedication_obstacle(arena, cluster, obstacles));
        EACH (requirement, cluster->pools.at[pool].requirements)
            if (!empty && key_is_hardware(cluster, requirement->key) &&
                !key_is_given(cluster, requirement->key))
                warn_of_pool(accountant, pool,
                             arena_format(arena,
                                          "the price list lacks the label %s, so its requirement "
                                          "excludes no instance type",
                                          name_of(cluster, requirement->key)));
    }
    EACH (pool, accountant->problem->sites.offered.curtailed)
        warn_of_pool(
            accountant, *pool,
            arena_format(
                arena,
                "only the first %d combinations of the label values that it allows are considered",
                MAX_LABEL_CHOICES));
}

void account_for_the_rest(struct solution *replay, batch_vec batches, struct arena *arena,
                          struct plan *plan)
{
    const struct problem *problem = replay->problem;
    const struct accountant accountant = {replay, problem, problem->cluster, arena, plan};
    const uint32_t asked = problem->policy->explained_pod;
    add_unplaced(&accountant);
    add_homeless_victims(&accountant);
    add_unmet(&accountant, batches);
    if (asked != NONE && problem->class_of[asked] != NONE &&
        replay->loose[problem->class_of[asked]] &&
        pod_is_pending(&problem->cluster->pods.at[asked]))
        add_inquiry(&accountant, problem->class_of[asked]);
    add_holds(&accountant);
    add_warnings(&accountant);
}
