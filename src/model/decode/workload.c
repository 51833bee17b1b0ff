#include "model/decode/kinds.h"
#include "model/decode/selectors.h"
#include "model/replicas.h"

void decode_daemon_set(struct decoder *d)
{
    struct pod template = decode_pod_template(d);
    template.ignored = value_get(d->metadata, "deletionTimestamp");
    TABLE_PUT(&d->cluster->arena, d->cluster->daemons, d->key, template);
}

/* How many pods a Job runs at once from now on. */
static int32_t job_replicas(struct decoder *d)
{
    const int32_t parallelism =
        get_int(d, d->spec, "parallelism", (struct int_range){0, MAX_REPLICAS, 1});
    const int32_t completions =
        get_int(d, d->spec, "completions", (struct int_range){0, INT32_MAX, -1});
    const int32_t succeeded =
        get_int(d, d->status, "succeeded", (struct int_range){0, INT32_MAX, 0});
    if (get_bool(d, d->spec, "suspend") || find_condition(d, "Complete", "True") ||
        find_condition(d, "Failed", "True") || find_condition(d, "FailureTarget", "True") ||
        find_condition(d, "SuccessCriteriaMet", "True"))
        return 0;
    if (completions < 0)
        return succeeded ? 0 : parallelism;
    return MAX(0, MIN(parallelism, completions - succeeded));
}

void decode_workload(struct decoder *d)
{
    const struct value *controller = find_controller(d);
    struct workload workload = {.key = d->key, .template = decode_pod_template(d)};
    workload.kind = workload.template.owner_kind;
    if (workload.kind == SYM_REPLICATION_CONTROLLER && value_get(d->spec, "selector"))
        workload.selects = get_label_matches(d, d->spec, "selector");
    else
        workload.selects = get_label_selector(d, d->spec, "selector");
    if (get_sym(d, controller, "kind") == SYM_DEPLOYMENT)
        workload.deployment = get_sym(d, controller, "name");
    workload.replicas = workload.kind == SYM_JOB ? job_replicas(d)
                                                 : get_int(d, d->spec, "replicas",
                                                           (struct int_range){0, MAX_REPLICAS, 1});
    if (value_get(d->metadata, "deletionTimestamp"))
        workload.replicas = 0;
    workload.first_ordinal =
        get_int(d, get_map(d, d->spec, "ordinals"), "start", (struct int_range){0, INT32_MAX, 0});

    const struct workload_key key = {workload.kind, d->key};
    TABLE_PUT(&d->cluster->arena, d->cluster->workloads, key, workload);
}

void decode_pod_group(struct decoder *d)
{
    const struct gang gang = {
        .key = d->key,
        .min_members = get_int(d, d->spec, "minMember", (struct int_range){0, INT32_MAX, 1})};
    decode_expect_only(d, d->spec, "minMember minResources scheduleTimeoutSeconds");
    TABLE_PUT(&d->cluster->arena, d->cluster->gangs, d->key, gang);
}
