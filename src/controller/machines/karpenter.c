/* Has an installed Karpenter launch and terminate machines, through NodeClaims of their names. */
#include "controller/machines/provider.h"

#define POOL_HASH "karpenter.sh/nodepool-hash"

static void add_pair(struct text *text, const char *key, const char *value)
{
    json_separate(text);
    json_add(text, "%s:%s", key, value);
}

/* Karpenter sets these from the machine that it gets. */
static bool is_well_known(struct str key)
{
    const struct str domain = str_cut(&key, '/');
    return str_among(domain, "kubernetes.io beta.kubernetes.io node.kubernetes.io "
                             "topology.kubernetes.io failure-domain.beta.kubernetes.io "
                             "karpenter.sh karpenter.k8s.aws karpenter.azure.com karpenter.kwok.sh "
                             "topology.k8s.aws eks.amazonaws.com");
}

struct claim_sources {
    const struct machine *machine;
    const struct value *spec; /* the Machine's */
    const struct value *pool;
    const struct value *template; /* the pool's */
};

static void add_labels(struct text *text, const struct claim_sources *from)
{
    const struct value *class = value_at(from->template, "spec.nodeClassRef"),
                       *fixed = value_at(from->template, "metadata.labels");
    const value_list requirements = value_items(value_at(from->template, "spec.requirements"));
    const char *class_key =
        str_lower(text->arena,
                  str_of(arena_format(text->arena, "%.*s/%.*s", STR_ARG(str_at(class, "group")),
                                      STR_ARG(str_at(class, "kind")))))
            .at;
    json_add(text, "'labels':{");
    json_add_members(text, fixed);
    EACH (requirement, requirements) {
        const struct str key = str_at(requirement, "key"),
                         chosen = value_str(value_member(value_get(from->spec, "labels"), key));
        if (chosen.len && !is_well_known(key) && !value_member(fixed, key) &&
            value_find(value_at(from->template, "spec.requirements"), "key", key) == requirement)
            add_pair(text, str_chars(text->arena, key), str_chars(text->arena, chosen));
    }
    add_pair(text, class_key, str_chars(text->arena, str_at(class, "name")));
    add_pair(text, "karpenter.sh/nodepool", from->machine->pool);
    add_pair(text, LABEL_MACHINE, from->machine->object.name);
    json_add(text, "}");
}

static void add_annotations(struct text *text, const struct claim_sources *from)
{
    static const char *const copied[] = {POOL_HASH, POOL_HASH "-version"};
    const struct value *given = value_get(from->spec, "annotations");
    json_add(text, "'annotations':{");
    json_add_members(text, given);
    /* With the pool's hash, Karpenter marks the claim Drifted when the pool changes. */
    for (size_t i = 0; i < ARRAY_LEN(copied); i++)
        if (annotation_of(from->pool, copied[i]).len)
            add_pair(text, copied[i], str_chars(text->arena, annotation_of(from->pool, copied[i])));
    /* A pool that protects its nodes itself means Stowage too, so its mark is left as a user's. */
    if (!str_is(value_str(value_get(given, ANNOTATION_DO_NOT_DISRUPT)), "true")) {
        add_pair(text, ANNOTATION_DO_NOT_DISRUPT, "true");
        add_pair(text, ANNOTATION_HOLD, "true");
    }
    json_add(text, "}");
}

static void add_requirement(struct text *text, const char *key, const char *value)
{
    json_separate(text);
    json_add(text, "{'key':%s,'operator':'In','values':[%s]}", key, value);
}

/* minValues is left out: the plan has met it, and a claim for one type never could. */
static void add_requirements(struct text *text, const struct claim_sources *from)
{
    const value_list requirements = value_items(value_at(from->template, "spec.requirements"));
    json_add(text, "'requirements':[");
    EACH (requirement, requirements) {
        const struct str key = str_at(requirement, "key"),
                         chosen = value_str(value_member(value_get(from->spec, "labels"), key));
        if (str_among(key, "node.kubernetes.io/instance-type topology.kubernetes.io/zone "
                           "karpenter.sh/capacity-type"))
            continue;
        if (chosen.len &&
            (!is_well_known(key) || str_among(key, "kubernetes.io/os kubernetes.io/arch"))) {
            add_requirement(text, str_chars(text->arena, key), str_chars(text->arena, chosen));
        } else {
            json_separate(text);
            json_add(text, "{'key':%p,'operator':%p,'values':%p}", value_get(requirement, "key"),
                     value_get(requirement, "operator"), value_get(requirement, "values"));
        }
    }
    add_requirement(text, "node.kubernetes.io/instance-type", from->machine->type);
    add_requirement(text, "topology.kubernetes.io/zone", from->machine->zone);
    add_requirement(text, "karpenter.sh/capacity-type", from->machine->capacity_type);
    add_requirement(text, "karpenter.sh/nodepool", from->machine->pool);
    json_add(text, "]");
}

/* Karpenter's expiry deletes a claim with no replacement waiting, so Stowage sees to expiry. */
static const char *claim_for(struct arena *arena, const struct claim_sources *from)
{
    const struct value *node = value_get(from->template, "spec");
    struct text text = {.arena = arena};
    json_add(&text,
             "{'apiVersion':'karpenter.sh/"
             "v1','kind':'NodeClaim','metadata':{'name':%s,'ownerReferences':[{'apiVersion':'"
             "karpenter.sh/v1',"
             "'kind':'NodePool','name':%s,'uid':%p,'blockOwnerDeletion':true}],",
             from->machine->object.name, from->machine->pool, value_at(from->pool, "metadata.uid"));
    add_labels(&text, from);
    json_add(&text, ",");
    add_annotations(&text, from);
    json_add(&text,
             "},'spec':{'nodeClassRef':%p,'taints':%p,'startupTaints':%p,'terminationGracePeriod':%"
             "p,'expireAfter':'Never',",
             value_get(node, "nodeClassRef"), value_get(from->spec, "taints"),
             value_get(node, "startupTaints"), value_get(node, "terminationGracePeriod"));
    add_requirements(&text, from);
    json_add(&text, "}}");
    return text_chars(&text);
}

static void on_created(void *context, const struct reply *reply)
{
    const struct provider *provider = context;
    const bool exists = reply_is_ok(reply) || reply->status == 409;
    provider->listener.launched(
        provider->listener.context, reply->tag,
        &(struct launch_answer){exists ? LAUNCH_DONE : LAUNCH_ERROR, .problem = reply->problem});
}

static bool launch(struct provider *provider, const struct machine *machine)
{
    struct runtime *runtime = provider->runtime;
    struct arena *arena = &runtime->scratch;
    const struct value *tree =
        mirror_tree(&runtime->mirror, mirror_find(&runtime->mirror, KIND_POOL, machine->pool, 0));
    if (!tree) {
        provider->listener.launched(
            provider->listener.context, machine->object.name,
            &(struct launch_answer){LAUNCH_ERROR, .problem = "its NodePool has gone"});
        return true;
    }
    const struct value pool = value_copy(arena, tree);
    const struct claim_sources from = {
        machine, value_get(mirror_tree(&runtime->mirror, &machine->object), "spec"), &pool,
        value_at(&pool, "spec.template")};
    client_send(
        runtime->client,
        &(struct call){.method = "POST",
                       .path = resource_path(arena, kind_resource(KIND_NODE_CLAIM), NULL, NULL),
                       .body = claim_for(arena, &from),
                       .urgency = URGENCY_NORMAL,
                       .on_reply = on_created,
                       .context = provider,
                       .tag = machine->object.name});
    return true;
}

static void on_deleted(void *context, const struct reply *reply)
{
    const struct provider *provider = context;
    provider->listener.terminated(provider->listener.context, reply->tag,
                                  reply->status == 404 ? NULL : reply->problem);
}

static bool terminate(struct provider *provider, const struct machine *machine)
{
    struct runtime *runtime = provider->runtime;
    client_send(
        runtime->client,
        &(struct call){.method = "DELETE",
                       .path = resource_path(&runtime->scratch, kind_resource(KIND_NODE_CLAIM),
                                             NULL, machine->object.name),
                       .urgency = URGENCY_NORMAL,
                       .on_reply = on_deleted,
                       .context = provider,
                       .tag = machine->object.name});
    return true;
}

static void list(struct provider *provider)
{
    struct runtime *runtime = provider->runtime;
    listed_vec machines = {0};
    EACH_IN (const struct claim_record, claim, runtime->mirror.objects[KIND_NODE_CLAIM]) {
        const struct machine *machine =
            mirror_find(&runtime->mirror, KIND_MACHINE, claim->object.name, 0);
        if (claim->is_held || machine_is_in_flight(machine))
            PUSH(&runtime->scratch, machines,
                 (struct listed_machine){
                     claim->object.name, str_of(claim->provider_id ? claim->provider_id : ""),
                     str_of(claim->node_name ? claim->node_name : ""), claim->is_leaving});
    }
    provider->listener.listed(provider->listener.context, machines, NULL);
}

struct provider *karpenter_provider_new(void)
{
    static const struct provider_ops ops = {launch, terminate, list, .list_interval = 0.2,
                                            .manages_nodes = true};
    struct provider *provider = heap_alloc(sizeof *provider);
    provider->ops = &ops;
    return provider;
}
