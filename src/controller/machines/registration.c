#include "controller/machines/registration.h"

#include "controller/requests.h"

static bool is_transient(struct str key)
{
    return str_among(key,
                     "node.kubernetes.io/not-ready node.kubernetes.io/unreachable "
                     "node.kubernetes.io/network-unavailable "
                     "node.cloudprovider.kubernetes.io/uninitialized karpenter.sh/unregistered") ||
           str_starts_with(key, "readiness.k8s.io/");
}

static bool has_taint(const struct value *taints, struct str key, struct str effect)
{
    const value_list items = value_items(taints);
    EACH (item, items)
        if (str_equal(str_at(item, "key"), key) && str_equal(str_at(item, "effect"), effect))
            return true;
    return false;
}

/* What the node says of itself stands. Returns whether it lacked any. */
static bool add_missing(struct text *patch, const char *field, const struct value *wanted,
                        const struct value *node)
{
    const member_list members = value_members(value_get(wanted, field));
    bool any = false;
    json_add(patch, ",%s:{", field);
    EACH (member, members) {
        if (value_member(value_get(value_get(node, "metadata"), field), member_key(member)))
            continue;
        json_separate(patch);
        json_add_string(patch, member_key(member));
        json_add(patch, ":%p", &member->value);
        any = true;
    }
    json_add(patch, "}");
    return any;
}

static void on_patched(void *context, const struct reply *reply)
{
    const struct runtime *runtime = context;
    if (!reply_is_ok(reply) && reply->status != 409)
        LOG(runtime->log, LOG_WARN, "cannot label a new node", "node", reply->tag, "error",
            reply->problem);
}

/* Returns whether the node has all that the spec asks. */
static bool complete(struct runtime *runtime, struct host *host, const struct value *spec)
{
    const struct value *node = mirror_tree(&runtime->mirror, &host->object),
                       *present = value_at(node, "spec.taints");
    const value_list wanted = value_items(value_get(spec, "taints")), kept = value_items(present);
    struct text patch = {.arena = &runtime->scratch};
    json_add(&patch, "{'metadata':{'resourceVersion':%s", host->object.version);
    bool lacks = add_missing(&patch, "labels", spec, node);
    lacks |= add_missing(&patch, "annotations", spec, node);
    json_add(&patch, "},'spec':{'taints':[");
    EACH (taint, kept) {
        json_separate(&patch);
        json_add_value(&patch, taint);
    }
    EACH (taint, wanted) {
        if (has_taint(present, str_at(taint, "key"), str_at(taint, "effect")))
            continue;
        json_separate(&patch);
        json_add_value(&patch, taint);
        lacks = true;
    }
    json_add(&patch, "]}}");
    if (lacks && runtime->now >= host->patch_after) {
        host->patch_after = runtime->now + 1;
        send_about(runtime, &host->object, "",
                   (struct call){.method = "PATCH",
                                 .body = text_chars(&patch),
                                 .on_reply = on_patched,
                                 .context = runtime});
    }
    return !lacks;
}

static bool is_asked_for(const struct mirror *mirror, const struct machine *machine,
                         const struct value *spec, sym resource)
{
    EACH_IN (const struct promise, promise, mirror->promises)
        if (chars_equal(promise->place, machine->object.name) &&
            amount_of(promise->pod->spec->requests, resource))
            return true;
    return value_get(value_get(spec, "requests"), name_of(mirror->cluster, resource));
}

/* One that nobody asks for may have no device plugin at all. */
static const char *missing_accelerator(const struct mirror *mirror, const struct machine *machine,
                                       const struct value *spec)
{
    for (size_t i = 0; machine->has_expected && i < machine->expected.allocatable.len; i++) {
        const struct amount *amount = &machine->expected.allocatable.at[i];
        const struct str name = sym_str(&mirror->cluster->symbols, amount->resource);
        if (amount->value && resource_is_accelerator(name) &&
            !amount_of(machine->host->node.allocatable, amount->resource) &&
            is_asked_for(mirror, machine, spec, amount->resource))
            return name.at;
    }
    return NULL;
}

const char *registration_advance(struct runtime *runtime, const struct machine *machine,
                                 bool completes)
{
    const struct cluster *cluster = runtime->mirror.cluster;
    const struct value *given = value_get(mirror_tree(&runtime->mirror, &machine->object), "spec");
    struct host *host = machine->host;
    if (!host_exists(host) || !given)
        return "its node never registered";
    const struct value spec = value_copy(&runtime->scratch, given);
    if (completes ? !complete(runtime, host, &spec) : !host->machine_label)
        return "its node never got its labels and taints";
    if (!host->is_ready)
        return "its node never became Ready";
    EACH (taint, host->node.taints) {
        const struct str key = sym_str(&cluster->symbols, taint->key);
        if (is_transient(key) || has_taint(value_get(&spec, "startupTaints"), key,
                                           str_of(taint_effect_name(taint->effect))))
            return arena_format(&runtime->scratch, "its node kept the taint %s", key.at);
    }
    const char *accelerator = missing_accelerator(&runtime->mirror, machine, &spec);
    return accelerator ? arena_format(&runtime->scratch, "its node never offered %s", accelerator)
                       : NULL;
}
