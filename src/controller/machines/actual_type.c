#include "controller/machines/actual_type.h"

#include "controller/mirror/hosts.h"
#include "controller/mirror/pods.h"
#include "controller/requests.h"

#define TYPE_LABEL "node.kubernetes.io/instance-type"
#define RETRY_AFTER 2.0

static void on_amended(void *context, const struct reply *reply)
{
    const struct runtime *runtime = context;
    if (!reply_is_ok(reply))
        LOG(runtime->log, LOG_WARN, "cannot write a Machine", "machine", reply->tag, "error",
            reply->problem);
}

static bool tells_type(const struct value *object)
{
    return label_of(object, TYPE_LABEL).len && value_at(object, "status.allocatable") &&
           value_at(object, "status.capacity");
}

/* The claim comes first, as it has the devices that the node has yet to advertise. */
static const struct value *find_evidence(struct mirror *mirror, const struct machine *machine)
{
    const struct value *tree =
        mirror_tree(mirror, mirror_find(mirror, KIND_NODE_CLAIM, machine->object.name, 0));
    if (!tells_type(tree) && host_exists(machine->host))
        tree = mirror_tree(mirror, &machine->host->object);
    return tells_type(tree) ? tree : NULL;
}

static void add_member(struct text *patch, struct str key, const struct value *value)
{
    json_separate(patch);
    json_add_string(patch, key);
    if (value && value->type == VALUE_INT)
        json_add(patch, ":'%lld'", (long long)value->integer);
    else
        json_add(patch, ":%p", value);
}

/* An extended resource that only the price list knows stays if the type is the planned one, or if
 * it is requested: then every alternative has it. */
static void add_size(struct text *patch, const char *field, const struct value *spec,
                     const struct value *evidence, bool is_planned_type)
{
    const struct value *actual = value_get(value_get(evidence, "status"), field);
    const member_list planned = value_members(value_get(spec, field)), seen = value_members(actual);
    json_add(patch, ",%s:{", field);
    EACH (amount, seen)
        add_member(patch, member_key(amount), &amount->value);
    EACH (amount, planned) {
        const struct str name = member_key(amount);
        if (!value_member(actual, name) && !value_member(value_get(spec, "requests"), name) &&
            !(is_planned_type && value_member(value_get(spec, "allocatable"), name)))
            add_member(patch, name, NULL);
    }
    json_add(patch, "}");
}

static void add_labels(struct text *patch, const struct cluster *cluster,
                       const struct machine *machine, const struct value *evidence,
                       bool is_planned_type)
{
    const struct value *actual = value_at(evidence, "metadata.labels");
    const sym name = label_value(machine->expected.labels, SYM_INSTANCE_TYPE);
    const struct instance_type *planned = TABLE_GET(cluster->types, name);
    json_add(patch, ",'labels':{");
    json_add_members(patch, actual);
    for (size_t i = 0; planned && !is_planned_type && i < planned->labels.len; i++) {
        const sym key = planned->labels.at[i].key;
        if (key != SYM_ARCH && key != SYM_OS && !value_get(actual, name_of(cluster, key)))
            add_member(patch, sym_str(&cluster->symbols, key), NULL);
    }
    json_add(patch, "}");
}

static void amend(struct runtime *runtime, struct machine *machine, const struct value *spec,
                  const struct value *evidence)
{
    const struct str type = label_of(evidence, TYPE_LABEL);
    const bool is_planned_type = str_equal(type, str_at(spec, "instanceType"));
    struct text patch = {.arena = &runtime->scratch};
    json_add(&patch, "{'spec':{'alternatives':null,'instanceType':%s",
             str_chars(patch.arena, type));
    if (!is_planned_type) {
        json_add(
            &patch, ",'price':%p",
            value_get(value_find(value_get(spec, "alternatives"), "instanceType", type), "price"));
        machine->progress.type_state = TYPE_SUBSTITUTED;
    }
    add_labels(&patch, runtime->mirror.cluster, machine, evidence, is_planned_type);
    add_size(&patch, "capacity", spec, evidence, is_planned_type);
    add_size(&patch, "allocatable", spec, evidence, is_planned_type);
    json_add(&patch, "}}");
    machine->progress.amend_after = runtime->now + RETRY_AFTER;
    send_about(runtime, &machine->object, "",
               (struct call){.method = "PATCH",
                             .body = text_chars(&patch),
                             .on_reply = on_amended,
                             .context = runtime});
}

/* Only the pods that it was bought for are known to fit every type. */
static void release_later_pods(struct mirror *mirror, const struct machine *machine)
{
    EACH_IN (struct pod_record, record, mirror->pods_in[POD_PROMISED])
        if (chars_equal(record->promise.place, machine->object.name) &&
            !record->progress.was_bought_for && !record->progress.is_successor)
            pod_release(mirror, record);
}

static void settle(struct runtime *runtime, struct machine *machine)
{
    struct machine_progress *progress = &machine->progress;
    if (progress->type_state == TYPE_SUBSTITUTED) {
        LOG(runtime->log, LOG_INFO, "the cloud chose an alternative type", "machine",
            machine->object.name, "instanceType", machine->type);
        release_later_pods(&runtime->mirror, machine);
    }
    /* It no longer counts against its pool's limits as the largest type. */
    runtime->mirror.epochs.freed += progress->type_state != TYPE_UNCHECKED;
    progress->type_state = TYPE_SETTLED;
}

void actual_type_record(struct runtime *runtime, struct machine *machine)
{
    struct machine_progress *progress = &machine->progress;
    if (progress->type_state == TYPE_SETTLED)
        return;
    const struct value *given = value_get(mirror_tree(&runtime->mirror, &machine->object), "spec");
    if (!value_get(given, "alternatives")) {
        settle(runtime, machine);
        return;
    }
    if (progress->type_state == TYPE_UNCHECKED)
        progress->type_state = TYPE_OPEN;
    if (runtime->now < progress->amend_after)
        return;
    const struct value spec = value_copy(&runtime->scratch, given),
                       *evidence = find_evidence(&runtime->mirror, machine);
    if (evidence)
        amend(runtime, machine, &spec, evidence);
}
