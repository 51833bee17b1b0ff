#include "controller/mirror/hosts.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "controller/mirror/keepers.h"
#include "model/decode/load.h"

/* What termination handlers and clouds put on a node that is about to be taken away. */
static const char interruption_taints[] =
    "stowage.dev/interrupted aws-node-termination-handler/spot-itn "
    "aws-node-termination-handler/scheduled-maintenance "
    "aws-node-termination-handler/asg-lifecycle-termination "
    "cloud.google.com/impending-node-termination node.cloudprovider.kubernetes.io/shutdown "
    "node.kubernetes.io/out-of-service";

struct host *host_named(struct mirror *mirror, struct str name)
{
    struct host *host = mirror_find(mirror, KIND_NODE, str_chars(&mirror->scratch, name), 0);
    return host ? host : (struct host *)mirror_create(mirror, KIND_NODE, STR(""), name);
}

/* A resource that comes to nothing leaves the list, so that no symbol outlives its pods. */
void host_add_load(struct host *host, amount_list requests, int64_t sign)
{
    amount_vec *load = &host->load;
    EACH (request, requests) {
        size_t i = 0;
        while (i < load->len && load->at[i].resource != request->resource)
            i++;
        if (i == load->cap)
            load->at = heap_resize(load->at, (load->cap += 4) * sizeof *load->at);
        if (i == load->len)
            load->at[load->len++] = (struct amount){.resource = request->resource};
        load->at[i].value += sign * request->value;
        if (!load->at[i].value)
            load->at[i] = load->at[--load->len];
    }
}

static bool is_overdue(const struct pod_record *record, int64_t now)
{
    return record->pod.terminating && now > record->deletion_due + OVERDUE_AFTER;
}

bool host_has_workload(const struct host *host, int64_t now)
{
    EACH_IN (const struct pod_record, record, host->pods)
        if (!pod_is_node_agent(&record->pod) && !is_overdue(record, now))
            return true;
    return false;
}

bool host_has_terminating_pod(const struct host *host, int64_t now)
{
    EACH_IN (const struct pod_record, record, host->pods)
        if (record->pod.terminating && !is_overdue(record, now))
            return true;
    return false;
}

void host_unsettle(struct mirror *mirror, struct host *host)
{
    mirror->has_unreviewed_nodes = true;
    host->marking.is_settled = false;
    host->marking.review_at = host->marking.closed_until = 0;
}

static void pair(struct mirror *mirror, struct machine *machine, struct host *host)
{
    if (!machine || !machine->is_ours || machine->host || !host || !host->object.json ||
        host->machine)
        return;
    machine->host = host;
    host->machine = machine;
    mirror->epochs.nodes++;
}

/* Names and provider IDs can be used again, so they count for nothing once a machine has gone. */
static void link_some(struct mirror *mirror, bool those_leaving)
{
    struct map by_provider_id = {0};
    EACH_IN (struct machine, machine, mirror->objects[KIND_MACHINE])
        if (!machine->host && machine_is_leaving(machine) == those_leaving &&
            !machine->progress.is_terminated && machine->provider_id &&
            !map_get(&by_provider_id, machine->provider_id))
            map_put(&by_provider_id, machine->provider_id, machine);
    EACH_IN (struct host, host, mirror->objects[KIND_NODE]) {
        if (host->machine)
            continue;
        pair(mirror, mirror_find(mirror, KIND_MACHINE, host->machine_label, 0), host);
        pair(mirror, map_get(&by_provider_id, host->provider_id), host);
    }
    EACH_IN (struct machine, machine, mirror->objects[KIND_MACHINE]) {
        struct host *host =
            machine->host ? NULL : mirror_find(mirror, KIND_NODE, machine->node_name, 0);
        if (host && machine_is_leaving(machine) == those_leaving &&
            !machine->progress.is_terminated && !(host->provider_id && machine->provider_id))
            pair(mirror, machine, host);
    }
    map_free(&by_provider_id);
}

void hosts_link(struct mirror *mirror)
{
    if (!mirror->needs_linking)
        return;
    mirror->needs_linking = false;
    link_some(mirror, false);
    link_some(mirror, true);
}

enum place_state place_state(const struct mirror *mirror, const char *place, struct host **host)
{
    const struct machine *machine = mirror_find(mirror, KIND_MACHINE, place, 0);
    struct host *found =
        machine && machine->is_ours ? machine->host : mirror_find(mirror, KIND_NODE, place, 0);
    *host = NULL;
    if (machine_is_in_flight(machine) || (found && machine_is_in_flight(found->machine)))
        return PLACE_COMING;
    if (!host_exists(found) || machine_is_leaving(found->machine))
        return PLACE_GONE;
    *host = found;
    return PLACE_READY;
}

static bool decode(struct mirror *mirror, struct object *object, const struct value *root,
                   struct error *err)
{
    return cluster_decode_node(mirror->cluster, &mirror->scratch, root,
                               &((struct host *)object)->node, err);
}

static bool is_shaped_alike(const struct node *a, const struct node *b)
{
    return a->labels.at == b->labels.at && a->taints.at == b->taints.at &&
           a->allocatable.at == b->allocatable.at && a->unschedulable == b->unschedulable &&
           a->disruption.unready == b->disruption.unready;
}

/* The mark of a Stowage under another scheduler name is not ours to lift. */
static enum drain_mark drain_mark_of(const struct mirror *mirror, const struct value *root)
{
    struct str owner = annotation_of(root, ANNOTATION_DRAIN);
    const struct str mark = str_cut(&owner, ',');
    if (!str_is(owner, mirror->options->scheduler_name))
        return DRAIN_NONE;
    return str_is(mark, "was-cordoned") ? DRAIN_WAS_CORDONED : DRAIN_CORDONED;
}

static void note_change(struct mirror *mirror)
{
    mirror->epochs.freed++;
    mirror->epochs.threat++;
    mirror->epochs.nodes++;
    mirror->needs_linking = true;
}

static void update(struct mirror *mirror, struct object *object, const struct value *root)
{
    struct host *host = (struct host *)object;
    const struct node before = host->node;
    const bool had_id = host->provider_id, was_ready = host->is_ready;
    const enum drain_mark old_mark = host->drain_mark;
    const int64_t old_deadline = host->drain_deadline;
    mirror_decode(mirror, object, root);
    str_keep(&host->machine_label, label_of(root, LABEL_MACHINE));
    str_keep(&host->provider_id, str_at(root, "spec.providerID"));
    host->is_ready = str_is(str_at(condition_of(root, "Ready"), "status"), "True");
    host->is_held = annotation_of(root, ANNOTATION_HOLD).len &&
                    str_is(annotation_of(root, ANNOTATION_DO_NOT_DISRUPT), "true");
    host->drain_mark = drain_mark_of(mirror, root);
    host_unsettle(mirror, host);
    if (!timestamp_parse(annotation_of(root, ANNOTATION_DRAIN_DEADLINE), &host->drain_deadline))
        host->drain_deadline = 0;
    host->is_past_deadline &= host->drain_deadline == old_deadline;
    host->is_interrupted = host->is_past_deadline;
    EACH (taint, host->node.taints)
        host->is_interrupted |=
            str_among(sym_str(&mirror->cluster->symbols, taint->key), interruption_taints);
    if (old_mark != host->drain_mark)
        host->patch_after = 0;
    mirror->epochs.activity += !object->json;
    if (!object->json || !is_shaped_alike(&before, &host->node) ||
        had_id != (host->provider_id != NULL) || was_ready != host->is_ready)
        note_change(mirror);
}

static bool forget(struct mirror *mirror, struct object *object)
{
    struct host *host = (struct host *)object;
    if (host->machine)
        host->machine->host = NULL;
    free(host->machine_label);
    free(host->provider_id);
    mirror->epochs.activity++;
    note_change(mirror);
    *host = (struct host){.object = host->object,
                          .pods = host->pods,
                          .load = host->load,
                          .unreadable_pods = host->unreadable_pods};
    if (!host->pods.len)
        free(host->load.at);
    return !host->pods.len;
}

const struct keeper host_keeper = {sizeof(struct host), decode, NULL, update, forget};
