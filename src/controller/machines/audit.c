#include "controller/machines/audit.h"

#include <stdlib.h>

#include "controller/api/node_patch.h"

/* In seconds. */
#define LISTED_WITHIN 30.0 /* a machine that the cloud has launched */
#define FIRST_LIST_WITHIN 10.0
#define NODE_JOINS_WITHIN 180.0

struct orphan {
    struct link link;
    double since;
    double last_seen;
    bool may_join; /* it is named after a pool, and has no node yet */
    char token[];
};

static void forget_orphan(struct fleet *fleet, struct orphan *orphan)
{
    map_remove(&fleet->orphans_by_token, orphan->token);
    link_remove(&orphan->link);
    free(orphan);
}

void audit_free(struct fleet *fleet)
{
    EACH_IN (struct orphan, orphan, fleet->orphans)
        forget_orphan(fleet, orphan);
    map_free(&fleet->orphans_by_token);
}

bool audit_expects_nodes(const struct fleet *fleet)
{
    const struct runtime *runtime = fleet->runtime;
    EACH_IN (const struct orphan, orphan, fleet->orphans)
        if (orphan->may_join &&
            runtime->now < orphan->since + MIN(NODE_JOINS_WITHIN, runtime->options->launch_timeout))
            return true;
    return !fleet->has_listed && runtime->now < fleet->started_at + FIRST_LIST_WITHIN;
}

static const struct node_info *find_node(const struct state *state,
                                         const struct listed_machine *listed)
{
    EACH_IN (const struct node_info, node, state->nodes)
        if (node->cached && (chars_equal(node->cached->machine_label, listed->token) ||
                             (node->cached->provider_id &&
                              str_is(listed->provider_id, node->cached->provider_id)) ||
                             str_is(listed->node_name, node->name)))
            return node;
    return NULL;
}

/* The pool that Stowage would have made this token for, or NULL. */
static const struct pool *pool_of_token(struct runtime *runtime, const char *token)
{
    const char *dash = strrchr(token, '-');
    return dash ? cache_find_pool(
                      &runtime->cache,
                      str_chars(&runtime->scratch, (struct str){token, (size_t)(dash - token)}))
                : NULL;
}

/* What the node would have got at its registration. */
static void add_pool_template(struct runtime *runtime, member_vec *spec, const struct pool *pool)
{
    const struct cluster *cluster = runtime->cache.cluster;
    struct arena *arena = &runtime->scratch;
    member_vec labels = {0};
    value_vec taints = {0};
    member_add(arena, &labels, FIELD("karpenter.sh/nodepool", name_of(cluster, pool->name)));
    EACH (label, pool->labels)
        member_add(arena, &labels,
                   FIELD(name_of(cluster, label->key), name_of(cluster, label->value)));
    EACH (taint, pool->taints)
        taint_add(arena, &taints, cluster, taint);
    member_add(arena, spec, FIELD("pool", name_of(cluster, pool->name)));
    member_add(arena, spec, FIELD("labels", labels));
    member_add(arena, spec, FIELD("taints", taints));
}

static void adopt(struct fleet *fleet, const struct listed_machine *listed,
                  const struct node_info *node)
{
    struct runtime *runtime = fleet->runtime;
    const struct value *labels = value_at(
                           cache_tree(&runtime->cache, node ? &node->cached->object : NULL),
                           "metadata.labels"),
                       *pool_label = value_get(labels, "karpenter.sh/nodepool"),
                       known = OBJECT(
                           FIELD("provider", provider_name(runtime->options->provider)),
                           FIELD_IF(pool_label, "pool", pool_label),
                           FIELD("instanceType",
                                 value_get(labels, "node.kubernetes.io/instance-type")),
                           FIELD("zone", value_get(labels, "topology.kubernetes.io/zone")),
                           FIELD("capacityType", value_get(labels, "karpenter.sh/capacity-type")));
    const struct pool *pool = node && !pool_label ? pool_of_token(runtime, listed->token) : NULL;
    member_vec spec = {0};
    members_add_from(&runtime->scratch, &spec, &known, "");
    if (pool)
        add_pool_template(runtime, &spec, pool);
    LOG(runtime->log, node && node->cached->hold.reason ? LOG_INFO : LOG_WARN,
        node ? "adopting a machine that had no Machine object"
             : "terminating a machine that has no Machine object and no node",
        "machine", listed->token);
    const struct value object =
        OBJECT(MAP("metadata", FIELD("name", listed->token)), FIELD("spec", spec),
               MAP("status",
                   FIELD("phase", machine_phase_name(pool   ? MACHINE_LAUNCHED
                                                     : node ? MACHINE_READY
                                                            : MACHINE_TERMINATING)),
                   FIELD("wasReady", BOOL(!pool)), FIELD("providerID", listed->provider_id),
                   FIELD("nodeName", node ? node->name : NULL)));
    struct machine *machine = machine_add(&runtime->state, &object);
    machine->progress.listed_at = machine->progress.adopted_at = runtime->now;
    if (node && !pool)
        machine->created = MIN(machine->created, node->cached->node.disruption.created);
    machines_pair(&runtime->state);
}

static bool is_object_name(const char *token)
{
    const size_t len = strlen(token);
    return len < 64 && strspn(token, "abcdefghijklmnopqrstuvwxyz0123456789-.") == len &&
           !strchr("-.", token[0]) && !strchr("-.", token[len - 1]);
}

static void handle_orphan(struct fleet *fleet, const struct listed_machine *listed)
{
    struct runtime *runtime = fleet->runtime;
    struct orphan *orphan = map_get(&fleet->orphans_by_token, listed->token);
    const struct node_info *node = find_node(&runtime->state, listed);
    if (!orphan) {
        const size_t size = strlen(listed->token) + 1;
        orphan = heap_alloc(sizeof *orphan + size);
        orphan->since = runtime->now;
        map_put(&fleet->orphans_by_token, memcpy(orphan->token, listed->token, size), orphan);
        chain_append(&fleet->orphans, &orphan->link, orphan);
        fleet->list_at = MIN(fleet->list_at, runtime->now + FIRST_LIST_WITHIN);
        if (!is_object_name(listed->token))
            LOG(runtime->log, LOG_WARN,
                "the provider lists a token that Stowage cannot have made; it is left alone",
                "token", listed->token);
    }
    orphan->last_seen = runtime->now;
    /* One that turns up later is the end of a launch that was given up, or of a slow termination.
     */
    orphan->may_join = !node && !listed->is_leaving &&
                       orphan->since < fleet->started_at + runtime->options->provider_timeout &&
                       pool_of_token(runtime, listed->token);
    if (is_object_name(listed->token) && !listed->is_leaving &&
        (node ? !node->machine : runtime->now - orphan->since > runtime->options->launch_timeout))
        adopt(fleet, listed, node);
}

static void handle_listed(struct fleet *fleet, struct machine *machine,
                          const struct listed_machine *listed)
{
    struct state *state = &fleet->runtime->state;
    struct machine_progress *progress = &machine->progress;
    progress->listed_at = fleet->runtime->now;
    progress->unlisted_since = 0;
    machine_set_names(state, machine, listed->provider_id, listed->node_name);
    if (listed->is_leaving && machine_is_in_flight(machine))
        fleet_give_up(fleet, machine, "the provider withdrew it", FAILS_IN_POOL);
    else if (listed->is_leaving)
        fleet_retire(fleet, machine, "The provider is terminating it.");
    else if (machine_is_leaving(machine))
        progress->is_terminated = false;
    state->needs_pairing |= machine_is_leaving(machine) && !machine->node;
    progress->is_surely_absent |= listed->is_leaving;
}

static bool has_ready_node(const struct machine *machine)
{
    return machine->node && machine->node->cached->is_ready;
}

static void handle_unlisted(struct fleet *fleet, struct machine *machine, bool is_list_empty)
{
    const struct runtime *runtime = fleet->runtime;
    struct machine_progress *progress = &machine->progress;
    const bool manages_nodes = fleet->provider->ops->manages_nodes,
               is_certain = progress->had_node_claim || (manages_nodes && progress->listed_at > 0);
    if (machine->phase != MACHINE_LAUNCHED && machine->phase != MACHINE_READY)
        return;
    if (progress->unlisted_since == 0)
        progress->unlisted_since = runtime->now;
    if (!is_certain && runtime->now - progress->unlisted_since <
                           MIN(LISTED_WITHIN, runtime->options->launch_timeout / 2))
        return;
    /* A list with nothing in it says little of a machine that is about to join. */
    if (machine->phase == MACHINE_LAUNCHED && !machine->node && (manages_nodes || !is_list_empty)) {
        progress->is_surely_absent = is_certain;
        fleet_give_up(fleet, machine, "the provider no longer has it", FAILS_IN_POOL);
    } else if (machine->phase == MACHINE_READY && manages_nodes) {
        progress->is_released = true;
    } else if (machine->phase == MACHINE_READY && !has_ready_node(machine)) {
        fleet_retire(fleet, machine, "The provider no longer has it, and its node is not Ready.");
    }
}

/* A list that lacks most of the machines whose nodes are Ready is wrong. So, for a while, is an
 * empty one when no node is Ready to tell. */
static bool is_credible(struct fleet *fleet, listed_vec listed)
{
    struct runtime *runtime = fleet->runtime;
    size_t running = 0, ready = 0, ready_and_listed = 0;
    EACH_IN (const struct machine, machine, runtime->state.machines) {
        if (!machine->is_ours || machine->phase != MACHINE_READY)
            continue;
        running++;
        ready += has_ready_node(machine);
        ready_and_listed += has_ready_node(machine) && machine->progress.listed_at == runtime->now;
    }
    const bool is_wrong = 2 * ready_and_listed < ready;
    if (fleet->provider->ops->manages_nodes || (!is_wrong && (listed.len || !running))) {
        fleet->distrusted_since = 0;
        return true;
    }
    if (fleet->distrusted_since == 0)
        LOG(runtime->log, LOG_ERROR,
            "the provider's list lacks most machines, so none is given up by it", "listed",
            decimal(runtime, (double)listed.len), "running", decimal(runtime, (double)running));
    if (fleet->distrusted_since == 0 || is_wrong)
        fleet->distrusted_since = runtime->now;
    return runtime->now > fleet->distrusted_since + 4 * runtime->options->launch_timeout;
}

void audit(struct fleet *fleet, listed_vec listed)
{
    struct state *state = &fleet->runtime->state;
    const double now = fleet->runtime->now;
    EACH (entry, listed) {
        struct machine *machine = machine_find(state, entry->token, 0);
        if (!machine)
            handle_orphan(fleet, entry);
        else if (machine->is_ours)
            handle_listed(fleet, machine, entry);
    }
    if (!is_credible(fleet, listed))
        return;
    EACH_IN (struct machine, machine, state->machines)
        if (machine->is_ours && machine->progress.listed_at != now)
            handle_unlisted(fleet, machine, !listed.len);
    EACH_IN (struct orphan, orphan, fleet->orphans)
        if (orphan->last_seen != now)
            forget_orphan(fleet, orphan);
}
