/* Cordons and terminations. */
#include "sim/checks/pools.h"
#include "sim/world.h"

/* In seconds. */
#define WAVE_TIME 600.0
#define DECISION_TIME 2.0

/* It serves pods as one of its pool's nodes, so that taking it away is a disruption. */
static bool is_in_service(const struct cloud_machine *machine)
{
    return machine && machine->was_ready && !machine->is_interrupted && !machine->has_ended &&
           machine->node && machine->node->is_ready && !machine->node->is_silent &&
           machine->defect != FAULT_NODE_KEEPS_STARTUP_TAINTS &&
           label_of(machine->node->object.root, POOL_LABEL).len;
}

static void judge_disruption(struct world *world, const struct cloud_machine *machine,
                             double informed_until)
{
    const struct sim_object *pool =
        store_get(&world->store, KIND_POOL, STR(""), str_of(machine->pool));
    int64_t disrupted = 1;
    if (pool && pool->changed_at >= informed_until)
        return;
    EACH_IN (const struct cloud_machine, other, world->cloud.machines)
        disrupted += other != machine && strcmp(other->pool, machine->pool) == 0 &&
                     is_in_service(other) && other->node->drained_since > 0;
    const int64_t allowed = pool_allowance(world, machine->pool);
    if (disrupted > allowed)
        checks_report(world, INVARIANT_PAST_POOL_BUDGET,
                      "node %s makes %lld that are disrupted at once in pool %s, which allows %lld",
                      machine->node_name, (long long)disrupted, machine->pool, (long long)allowed);
}

static void count_in_pool(struct world *world, const struct value *node, int64_t sign)
{
    const struct str pool = label_of(node, POOL_LABEL);
    if (!pool.len)
        return;
    struct pool_history *history = pool_history_of(world, pool.at);
    history->nodes += MAX(sign, 0);
    recent_peak_with(&history->peak_nodes, world->clock.now, (double)history->nodes);
    history->nodes += MIN(sign, 0);
}

void checks_judge_node(struct world *world, struct sim_node *node, const struct value *before)
{
    const struct value *root = node->object.root;
    const bool was_cordoned = value_is_true(value_at(before, "spec.unschedulable")),
               is_cordoned = value_is_true(value_at(root, "spec.unschedulable"));
    count_in_pool(world, before, -1);
    if (!node->object.is_gone)
        count_in_pool(world, root, 1);
    if (before &&
        (!tree_equal(value_get(before, "spec"), value_get(root, "spec")) ||
         !tree_equal(value_at(before, "metadata.labels"), value_at(root, "metadata.labels"))))
        node->shaped_at = world->clock.now;
    if (!is_cordoned)
        node->drained_since = 0;
    if (!is_cordoned || was_cordoned || !world->caller.id)
        return;
    node->drained_since = world->clock.now;
    node->was_ready_at_cordon = node->is_ready;
    if (is_in_service(node->machine))
        judge_disruption(world, node->machine, world->caller.informed_until);
}

/* A pod that runs, or is within the time that it has to stop. */
static const struct sim_pod *find_undrained(const struct world *world, const struct sim_node *node)
{
    EACH_IN (const struct sim_pod, pod, node->pods)
        if (!pod->is_node_agent && pod->state.phase == PHASE_RUNNING &&
            (!pod->state.is_terminating ||
             world->clock.now < tree_time(pod->object.root, "metadata.deletionTimestamp", 0)))
            return pod;
    return NULL;
}

/* When many nodes are out of touch at once, the fault is not theirs. */
static void judge_unready_removal(struct world *world, struct cloud_machine *machine)
{
    const struct chain *chains[] = {&world->cloud.machines, &world->cloud.ended};
    int64_t removed = 0;
    machine->was_removed_unready = true;
    machine->retired_at = world->clock.now;
    for (size_t i = 0; i < ARRAY_LEN(chains); i++)
        EACH_IN (const struct cloud_machine, other, *chains[i])
            removed += other->was_removed_unready && strcmp(other->pool, machine->pool) == 0 &&
                       world->clock.now < other->retired_at + WAVE_TIME;
    const int64_t nodes = (int64_t)recent_peak_with(
        &pool_history_of(world, machine->pool)->peak_nodes, world->clock.now, 0);
    if (removed > MAX(2, nodes / 3))
        checks_report(world, INVARIANT_REMOVAL_WAVE,
                      "%lld of the %lld nodes of pool %s were terminated in ten minutes while they "
                      "were only out of touch",
                      (long long)removed, (long long)nodes, machine->pool);
}

void checks_judge_termination(struct world *world, struct cloud_machine *machine)
{
    const struct sim_node *node = machine->node;
    if (!node || !machine->was_ready || machine->is_interrupted)
        return;
    const struct sim_pod *pod = find_undrained(world, node);
    if (pod)
        checks_report(world, INVARIANT_UNDRAINED, "node %s was terminated under pod %s",
                      node->object.name, pod->object.key);
    if (node->is_silent && !node->is_ready &&
        !(node->drained_since > 0 && node->was_ready_at_cordon))
        judge_unready_removal(world, machine);
    else if (node->drained_since == 0 && node->last_departure > 0 && is_in_service(machine))
        judge_disruption(world, machine, world->clock.now - DECISION_TIME);
}
