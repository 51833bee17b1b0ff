#include "controller/machines/audit.h"

#include <stdlib.h>

/* A cloud may take this long to list a machine that it has launched, in seconds. */
#define LISTED_WITHIN 30.0

struct orphan {
    struct link link;
    double since;
    double last_seen;
    char token[];
};

void audit_take_names(struct fleet *fleet, struct machine *machine, struct str provider_id,
                      struct str node_name)
{
    const struct str given[] = {provider_id, node_name};
    char **kept[] = {&machine->provider_id, &machine->node_name};
    for (size_t i = 0; i < ARRAY_LEN(given); i++) {
        if (!given[i].len || (*kept[i] && str_is(given[i], *kept[i])))
            continue;
        str_keep(kept[i], given[i]);
        fleet->runtime->mirror.needs_linking = true;
    }
}

static void forget_orphan(struct fleet *fleet, struct orphan *orphan)
{
    map_remove(&fleet->orphans, orphan->token);
    link_remove(&orphan->link);
    free(orphan);
}

void audit_free(struct fleet *fleet)
{
    EACH_IN (struct orphan, orphan, fleet->orphan_list)
        forget_orphan(fleet, orphan);
    map_free(&fleet->orphans);
}

static const struct host *find_node(const struct mirror *mirror,
                                    const struct listed_machine *listed)
{
    EACH_IN (const struct host, host, mirror->objects[KIND_NODE])
        if (host->object.json &&
            (chars_equal(host->machine_label, listed->token) ||
             (host->provider_id && str_is(listed->provider_id, host->provider_id)) ||
             str_is(listed->node_name, host->object.name)))
            return host;
    return NULL;
}

static void adopt(struct fleet *fleet, const struct listed_machine *listed, const struct host *host)
{
    struct runtime *runtime = fleet->runtime;
    struct arena *arena = &runtime->scratch;
    const struct value *node = host ? mirror_tree(&runtime->mirror, &host->object) : NULL,
                       *labels = value_at(node, "metadata.labels");
    const char *json =
        json_format(arena,
                    "{'apiVersion':'stowage.dev/"
                    "v1','kind':'Machine','metadata':{'name':%s},'spec':{'provider':%s,'pool':%p,'"
                    "instanceType':%p,"
                    "'zone':%p,'capacityType':%p},'status':{'phase':%s,'wasReady':true,'providerID'"
                    ":%s,'nodeName':%s}}",
                    listed->token, provider_name(runtime->options->provider),
                    value_get(labels, "karpenter.sh/nodepool"),
                    value_get(labels, "node.kubernetes.io/instance-type"),
                    value_get(labels, "topology.kubernetes.io/zone"),
                    value_get(labels, "karpenter.sh/capacity-type"), host ? "Ready" : "Terminating",
                    str_chars(arena, listed->provider_id), host ? host->object.name : NULL);
    LOG(runtime->log, LOG_WARN,
        host ? "adopting a machine that had no Machine object"
             : "terminating a machine that has no Machine object and no node",
        "machine", listed->token);
    mirror_add(&runtime->mirror, KIND_MACHINE, json);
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
    struct orphan *orphan = map_get(&fleet->orphans, listed->token);
    const struct host *host = find_node(&runtime->mirror, listed);
    if (!orphan) {
        const size_t size = strlen(listed->token) + 1;
        orphan = heap_alloc(sizeof *orphan + size);
        orphan->since = runtime->now;
        map_put(&fleet->orphans, memcpy(orphan->token, listed->token, size), orphan);
        chain_append(&fleet->orphan_list, &orphan->link, orphan);
        if (!is_object_name(listed->token))
            LOG(runtime->log, LOG_WARN,
                "the provider lists a token that Stowage cannot have made; it is left alone",
                "token", listed->token);
    }
    orphan->last_seen = runtime->now;
    if (is_object_name(listed->token) && !listed->is_leaving &&
        (host ? !host->machine : runtime->now - orphan->since > runtime->options->launch_timeout))
        adopt(fleet, listed, host);
}

static void handle_listed(struct fleet *fleet, struct machine *machine,
                          const struct listed_machine *listed)
{
    struct machine_progress *progress = &machine->progress;
    progress->listed_at = fleet->runtime->now;
    progress->unlisted_since = 0;
    audit_take_names(fleet, machine, listed->provider_id, listed->node_name);
    if (listed->is_leaving && machine_is_in_flight(machine))
        fleet_give_up(fleet, machine, "the provider withdrew it", SHUN_IN_POOL);
    else if (listed->is_leaving)
        fleet_retire(fleet, machine, "The provider is terminating it.");
    else if (machine_is_leaving(machine))
        progress->is_terminated = false;
    fleet->runtime->mirror.needs_linking |= machine_is_leaving(machine) && !machine->host;
    progress->is_surely_absent |= listed->is_leaving;
}

static void handle_unlisted(struct fleet *fleet, struct machine *machine)
{
    const struct runtime *runtime = fleet->runtime;
    struct machine_progress *progress = &machine->progress;
    if (machine->phase != MACHINE_LAUNCHED && machine->phase != MACHINE_READY)
        return;
    const double patience = MIN(LISTED_WITHIN, runtime->options->launch_timeout / 2);
    const bool is_certain =
        progress->had_claim || (fleet->provider->ops->manages_nodes && progress->listed_at > 0);
    if (progress->unlisted_since == 0)
        progress->unlisted_since = runtime->now;
    if (!is_certain && runtime->now - progress->unlisted_since < patience)
        return;
    if (machine->phase == MACHINE_LAUNCHED && !machine->host) {
        progress->is_surely_absent = is_certain;
        fleet_give_up(fleet, machine, "the provider no longer has it", SHUN_IN_POOL);
    } else if (machine->phase == MACHINE_READY && fleet->provider->ops->manages_nodes) {
        progress->is_released = true;
    } else if (machine->phase == MACHINE_READY && !(machine->host && machine->host->is_ready)) {
        fleet_retire(fleet, machine, "The provider no longer has it, and its node is not Ready.");
    }
}

void audit(struct fleet *fleet, listed_vec listed)
{
    struct mirror *mirror = &fleet->runtime->mirror;
    const double now = fleet->runtime->now;
    EACH (entry, listed) {
        struct machine *machine = mirror_find(mirror, KIND_MACHINE, entry->token, 0);
        if (!machine)
            handle_orphan(fleet, entry);
        else if (machine->is_ours)
            handle_listed(fleet, machine, entry);
    }
    EACH_IN (struct machine, machine, mirror->objects[KIND_MACHINE])
        if (machine->is_ours && machine->progress.listed_at != now)
            handle_unlisted(fleet, machine);
    EACH_IN (struct orphan, orphan, fleet->orphan_list)
        if (orphan->last_seen != now)
            forget_orphan(fleet, orphan);
}
