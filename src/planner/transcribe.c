#include "planner/transcribe.h"

#include "planner/diagnose.h"

struct scribe {
    struct draft *replay;
    const struct problem *problem;
    const struct cluster *cluster;
    struct arena *arena;
    struct plan *plan;
    uint32_t *last_number; /* by pool */
    uint32_t *plan_node;   /* by the draft's node */
    int32_t *bound;        /* by class */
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

static void add_launch(struct scribe *scribe, uint32_t node, uint32_t site)
{
    const struct offer *offer = site_offer(&scribe->problem->sites, site);
    const struct plan_node launched = {
        .name = unused_name(scribe, offer->pool),
        .price = offer->offering->price,
        .estimated = offer->offering->estimated,
        .pool = &scribe->cluster->pools.at[offer->pool],
        .type = offer->type,
        .offering = offer->offering,
        .labels = {arena_copy(scribe->arena, offer->chosen.at,
                              offer->chosen.len * sizeof *offer->chosen.at),
                   offer->chosen.len},
    };
    scribe->plan_node[node] = (uint32_t)scribe->plan->nodes.len;
    PUSH(scribe->arena, scribe->plan->nodes, launched);
    PUSH(scribe->arena, scribe->plan->steps,
         (struct step){.op = STEP_LAUNCH, .node = scribe->plan_node[node]});
}

static void add_steps(struct scribe *scribe)
{
    struct plan *plan = scribe->plan;
    EACH (change, scribe->replay->journal) {
        if (change->kind == CHANGE_OPEN)
            add_launch(scribe, change->node, change->subject);
        if (change->kind != CHANGE_ADD)
            continue;
        const uint32_t pod =
            scribe->problem->classes.at[change->subject].pods.at[scribe->bound[change->subject]++];
        PUSH(scribe->arena, plan->steps,
             (struct step){.op = STEP_BIND, .node = scribe->plan_node[change->node], .pod = pod});
        plan->placed++;
    }
}

static void add_unplaced(struct scribe *scribe)
{
    for (uint32_t c = 0; c < scribe->problem->classes.len; c++) {
        const struct pod_class *class = &scribe->problem->classes.at[c];
        if (class->role != ROLE_PENDING || (size_t)scribe->bound[c] == class->pods.len)
            continue;
        const char *nodes = diagnose_nodes(scribe->replay, c, scribe->arena),
                   *pools = diagnose_pools(scribe->replay, c, scribe->arena);
        const char *message =
            arena_format(scribe->arena, "%s%s%s", nodes, pools[0] ? " " : "", pools);
        for (size_t i = (size_t)scribe->bound[c]; i < class->pods.len; i++)
            PUSH(scribe->arena, scribe->plan->unplaced,
                 (struct unplaced){class->pods.at[i], message});
    }
}

static void add_totals(struct scribe *scribe)
{
    const struct problem *problem = scribe->problem;
    const struct occupancy *occupancy = &scribe->replay->occupancy;
    struct plan *plan = scribe->plan;
    EACH (resource, problem->resources)
        PUSH(scribe->arena, plan->utilisation, (struct utilisation){.resource = *resource});
    for (uint32_t node = 0; node < occupancy->nodes.len; node++) {
        const struct berth *berth = &occupancy->nodes.at[node];
        if (!berth->open)
            continue;
        struct plan_node *planned = &plan->nodes.at[scribe->plan_node[node]];
        const amount_list allocatable = planned->type ? planned->type->allocatable
                                                      : scribe->cluster->nodes.at[node].allocatable;
        planned->pods = (uint32_t)berth->pods;
        plan->nodes_after++;
        plan->cost_after += planned->price;
        for (size_t r = 0; r < problem->resources.len; r++) {
            const int64_t all = amount_of(allocatable, problem->resources.at[r]);
            plan->utilisation.at[r].allocatable += (double)all;
            plan->utilisation.at[r].requested += (double)(all - occupancy_room(occupancy, node, r));
        }
    }
}

static void warn_of_pool(struct scribe *scribe, uint32_t pool, const char *message)
{
    const char *subject =
        arena_format(scribe->arena, "NodePool %s",
                     name_of(scribe->cluster, scribe->cluster->pools.at[pool].name));
    PUSH(scribe->arena, scribe->plan->warnings, (struct notice){message, subject, 1});
}

static void add_warnings(struct scribe *scribe)
{
    const struct cluster *cluster = scribe->cluster;
    EACH (warning, cluster->warnings)
        PUSH(scribe->arena, scribe->plan->warnings, *warning);
    for (uint32_t pool = 0; pool < cluster->pools.len; pool++) {
        const char *empty = diagnose_empty_pool(scribe->problem, pool, scribe->arena);
        if (empty)
            warn_of_pool(scribe, pool, empty);
        EACH (requirement, cluster->pools.at[pool].requirements)
            if (!empty && key_is_hardware(cluster, requirement->key) &&
                !key_is_given(cluster, requirement->key))
                warn_of_pool(scribe, pool,
                             arena_format(scribe->arena,
                                          "the price list lacks the label %s, so its requirement "
                                          "excludes no instance type",
                                          name_of(cluster, requirement->key)));
    }
    EACH (pool, scribe->problem->sites.offered.curtailed)
        warn_of_pool(
            scribe, *pool,
            arena_format(
                scribe->arena,
                "only the first %d combinations of the label values that it allows are considered",
                MAX_LABEL_CHOICES));
}

void transcribe(struct draft *replay, struct arena *arena, struct plan *plan)
{
    const struct problem *problem = replay->problem;
    struct scribe scribe = {.replay = replay,
                            .problem = problem,
                            .cluster = problem->cluster,
                            .arena = arena,
                            .plan = plan};
    scribe.last_number = NEW_ARRAY(&replay->scratch, uint32_t, problem->cluster->pools.len);
    scribe.plan_node = NEW_ARRAY(&replay->scratch, uint32_t, replay->occupancy.nodes.len);
    scribe.bound = NEW_ARRAY(&replay->scratch, int32_t, problem->classes.len);
    *plan = (struct plan){0};
    EACH (node, problem->cluster->nodes) {
        scribe.plan_node[plan->nodes_before] = plan->nodes_before;
        PUSH(arena, plan->nodes,
             (struct plan_node){.name = name_of(problem->cluster, node->name),
                                .price = node->price,
                                .estimated = node->price_estimated});
        plan->nodes_before++;
        plan->cost_before += node->price;
    }
    add_steps(&scribe);
    add_totals(&scribe);
    add_unplaced(&scribe);
    add_warnings(&scribe);
}
