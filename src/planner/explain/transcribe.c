#include "planner/explain/transcribe.h"

#include "constraints/sizing.h"
#include "planner/explain/alternatives.h"
#include "planner/explain/unaided.h"

struct scribe {
    struct solution *replay;
    const struct problem *problem;
    const struct cluster *cluster;
    struct arena *arena;
    struct plan *plan;
    uint32_t *last_number; /* by pool */
    uint32_t *plan_node;   /* by the solution's node */

    bool *stuck;    /* by existing node: kube-scheduler would not empty it */
    bool *cordoned; /* by existing node */
};

/* A name that nothing in the input mentions, so that no selector can match it by chance. */
static const char *unused_name(struct scribe *scribe, uint32_t pool)
{
    for (;;) {
        const char *name = arena_format(
            scribe->arena, "%s-%u", name_of(scribe->cluster, scribe->cluster->pools.at[pool].name),
            ++scribe->last_number[pool]);
        if (interner_find(&scribe->cluster->symbols, name, strlen(name)) == NONE)
            return name;
    }
}

static void add_step(struct scribe *scribe, enum step_op op, uint32_t node, uint32_t pod)
{
    const uint32_t action = (uint32_t)scribe->plan->actions.len;
    PUSH(scribe->arena, scribe->plan->steps,
         (struct step){.op = op,
                       .node = node == NONE ? NONE : scribe->plan_node[node],
                       .pod = pod,
                       .action = action});
}

static const struct node_update *dedicate_launch(const struct scribe *scribe,
                                                 const struct offer *offer)
{
    struct node_update *update = NULL;
    for (size_t i = scribe->cluster->pools.at[offer->pool].taints.len; i < offer->taints.len; i++) {
        update = update ? update : NEW(scribe->arena, struct node_update);
        PUSH(scribe->arena, update->added_taints, offer->taints.at[i]);
    }
    return update;
}

static void add_launch(struct scribe *scribe, const struct operation *operation,
                       struct action *action)
{
    const struct offer *offer = site_offer(&scribe->problem->sites, operation->subject);
    VEC(const struct pod *) daemons = {0};
    EACH (class, site_empty_node(scribe->problem, operation->subject)->daemons)
        PUSH(scribe->arena, daemons, solution_class(scribe->replay, *class)->sample);
    const struct plan_node launched = {
        .name = unused_name(scribe, offer->pool),
        .price = offer->offering->price,
        .estimated = offer->offering->estimated,
        .update = dedicate_launch(scribe, offer),
        .pool = &scribe->cluster->pools.at[offer->pool],
        .type = offer->type,
        .offering = offer->offering,
        .labels = {arena_copy(scribe->arena, offer->chosen.at,
                              offer->chosen.len * sizeof *offer->chosen.at),
                   offer->chosen.len},
        .daemons = {daemons.at, daemons.len},
        .alternatives = list_alternatives(scribe->replay, operation->node, scribe->arena),
    };
    scribe->plan_node[operation->node] = (uint32_t)scribe->plan->nodes.len;
    PUSH(scribe->arena, scribe->plan->nodes, launched);
    add_step(scribe, STEP_LAUNCH, operation->node, NONE);
    if (launched.update)
        add_step(scribe, STEP_UPDATE_NODE, operation->node, NONE);
    action->saving -= launched.price;
    action->launches++;
}

static void add_bind(struct scribe *scribe, const struct operation *operation,
                     struct action *action)
{
    const struct pod_spec *spec = scribe->cluster->pods.at[operation->pod].spec;
    const bool waits = operation->node < scribe->cluster->nodes.len &&
                       node_keeps_waiting(&scribe->cluster->nodes.at[operation->node],
                                          spec->tolerations, spec->requests);
    add_step(scribe, STEP_BIND, operation->node, operation->pod);
    LAST(scribe->plan->steps).waits = waits;
    action->waits += waits;
    action->binds += !waits;
}

/* A node that is to go is cordoned before its first pod leaves. */
static void cordon_if_doomed(struct scribe *scribe, uint32_t node)
{
    if (solution_node(scribe->replay, node)->open || scribe->cordoned[node])
        return;
    scribe->cordoned[node] = true;
    add_step(scribe, STEP_CORDON, node, NONE);
}

static void add_move(struct scribe *scribe, const struct operation *operation,
                     struct action *action)
{

    cordon_if_doomed(scribe, operation->from);
    add_step(scribe, STEP_MOVE, operation->node, operation->pod);
    action->evictions++;
    /* Only a scheduler that follows the plan moves a pod off a node that stays. */
    action->needs_scheduler |= solution_node(scribe->replay, operation->from)->open;
}

/* The preemptor's own bind follows its victims. */
static void add_preemption(struct scribe *scribe, const struct operation *operation,
                           struct action *action)
{
    const struct operation *bind = operation;
    while (bind->op == OPERATION_PREEMPT)
        bind++;
    add_step(scribe, STEP_PREEMPT, operation->node, operation->pod);
    LAST(scribe->plan->steps).preemptor = bind->pod;
    action->evictions++;
}

static void add_removal(struct scribe *scribe, uint32_t node, struct action *action)
{
    cordon_if_doomed(scribe, node);
    add_step(scribe, STEP_REMOVE, node, NONE);
    scribe->plan->nodes.at[node].removed = true;
    action->saving += scribe->plan->nodes.at[node].price;
    action->removals++;
    action->needs_scheduler |= scribe->stuck[node];
    action->saving_needing_scheduler +=
        scribe->stuck[node] ? scribe->plan->nodes.at[node].price : 0;
}

/* A running pod needs its toleration before the taint comes, if that would evict it. */
static bool is_granted_first(const struct pod *pod)
{
    bool to_stay = false;
    EACH (toleration, pod->granted)
        to_stay |= toleration->effect == EFFECT_NO_EXECUTE;
    return pod->granted.len &&
           (pod_is_pending(pod) || (to_stay && pod->node != NONE && !pod->terminating));
}

static void add_action(struct scribe *scribe, const struct batch *batch)
{
    struct plan *plan = scribe->plan;
    struct action action = {.dependent = batch->dependent};
    EACH (operation, batch->operations) {
        if ((operation->op == OPERATION_MOVE || operation->op == OPERATION_BIND) &&
            scribe->cluster->pods.at[operation->pod].granted.len &&
            !is_granted_first(&scribe->cluster->pods.at[operation->pod]))
            add_step(scribe, STEP_TOLERATE, NONE, operation->pod);
        if (operation->op == OPERATION_LAUNCH) {
            add_launch(scribe, operation, &action);
        } else if (operation->op == OPERATION_MOVE) {
            add_move(scribe, operation, &action);
        } else if (operation->op == OPERATION_REMOVE) {
            add_removal(scribe, operation->node, &action);
        } else if (operation->op == OPERATION_PREEMPT) {
            add_preemption(scribe, operation, &action);
        } else {
            add_bind(scribe, operation, &action);
        }
    }
    action.saving_needing_scheduler = MIN(action.saving_needing_scheduler, MAX(action.saving, 0));
    plan->placed += action.binds;
    plan->waiting += action.waits;
    plan->evictions += action.evictions;
    plan->saving += MAX(action.saving, 0);
    plan->saving_needing_scheduler += action.saving_needing_scheduler;
    PUSH(scribe->arena, plan->actions, action);
}

static void add_totals(struct scribe *scribe)
{
    const struct problem *problem = scribe->problem;
    const struct occupancy *occupancy = &scribe->replay->occupancy;
    struct plan *plan = scribe->plan;
    EACH (resource, problem->resources)
        if (!resource_is_sized(*resource))
            PUSH(scribe->arena, plan->utilisation, (struct utilisation){.resource = *resource});
    for (uint32_t node = 0; node < occupancy->nodes.len; node++) {
        const struct node_state *node_state = &occupancy->nodes.at[node];
        if (!node_state->open)
            continue;
        struct plan_node *planned = &plan->nodes.at[scribe->plan_node[node]];
        const amount_list allocatable =
            plan_node_allocatable(scribe->cluster, plan, scribe->plan_node[node]);
        planned->pods = (uint32_t)node_state->pods;
        plan->nodes_after++;
        plan->cost_after += planned->price;
        for (size_t r = 0, shown = 0; r < problem->resources.len; r++) {
            if (resource_is_sized(problem->resources.at[r]))
                continue;
            const int64_t all = amount_of(allocatable, problem->resources.at[r]);
            plan->utilisation.at[shown].allocatable += (double)all;
            plan->utilisation.at[shown++].requested +=
                (double)(all - occupancy_room(occupancy, node, r));
        }
    }
}

static void add_existing_nodes(struct scribe *scribe)
{
    struct plan *plan = scribe->plan;
    EACH (node, scribe->cluster->nodes) {
        scribe->plan_node[plan->nodes_before] = plan->nodes_before;
        PUSH(scribe->arena, plan->nodes,
             (struct plan_node){.name = name_of(scribe->cluster, node->name),
                                .price = node->price,
                                .estimated = node->price_estimated});
        plan->held += !node_is_removable(scribe->problem, plan->nodes_before++) && node->price;
        plan->unregistered += node->startup.is_unregistered;
        plan->cost_before += node->price;
    }
}

/* What rules and dedications ask comes first, as an action of its own. */
static void add_preparations(struct scribe *scribe)
{
    const struct cluster *cluster = scribe->cluster;
    for (uint32_t pod = 0; cluster->dedications.len && pod < cluster->pods.len; pod++)
        if (is_granted_first(&cluster->pods.at[pod]))
            add_step(scribe, STEP_TOLERATE, NONE, pod);
    EACH (update, cluster->updates) {
        scribe->plan->nodes.at[update->node].update = update;
        add_step(scribe, STEP_UPDATE_NODE, update->node, NONE);
    }
    if (scribe->plan->steps.len)
        PUSH(scribe->arena, scribe->plan->actions, (struct action){0});
}

void transcribe(struct solution *replay, batch_vec batches, struct arena *arena, struct plan *plan)
{
    const struct problem *problem = replay->problem;
    struct scribe scribe = {.replay = replay,
                            .problem = problem,
                            .cluster = problem->cluster,
                            .arena = arena,
                            .plan = plan};
    scribe.stuck = NEW_ARRAY(&replay->scratch, bool, problem->cluster->nodes.len);
    scribe.last_number = NEW_ARRAY(&replay->scratch, uint32_t, problem->cluster->pools.len);
    scribe.plan_node = NEW_ARRAY(&replay->scratch, uint32_t, replay->occupancy.nodes.len);

    scribe.cordoned = NEW_ARRAY(&replay->scratch, bool, problem->cluster->nodes.len);
    *plan = (struct plan){.at_work = problem->at_work};
    bool moves = false;
    EACH (batch, batches)
        EACH (operation, batch->operations)
            moves |= operation->op == OPERATION_MOVE;
    if (moves)
        rehearse_unaided(replay, batches, scribe.stuck);
    add_existing_nodes(&scribe);
    add_preparations(&scribe);
    EACH (batch, batches)
        add_action(&scribe, batch);
    add_totals(&scribe);
}
