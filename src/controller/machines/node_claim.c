#include "controller/machines/node_claim.h"

#include "controller/mirror/supply.h"
#include "model/offers/offer.h"

#define POOL_HASH "karpenter.sh/nodepool-hash"
#define MIN_VALUES_RELAXED "karpenter.sh/nodeclaim-min-values-relaxed"

/* The definition allows no more. */
enum {
    MOST_REQUIREMENTS = 100
};

typedef VEC(struct str) str_vec;

struct claim_writer {
    struct text text;
    const struct cluster *cluster;
    const struct machine *machine;
    const struct pool *pool;
    const struct value *spec; /* the Machine's */
    const struct value *pool_tree;
    bool is_v1beta1;
    size_t requirements; /* so far */
};

bool label_is_set_by_cloud(const struct cluster *cluster, sym key)
{
    const struct str name = sym_str(&cluster->symbols, sym_without_alias(key));
    return key_is_hardware(cluster, key) || str_starts_with(name, "karpenter.") ||
           str_among(name, "node.kubernetes.io/instance-type node.kubernetes.io/windows-build "
                           "topology.kubernetes.io/zone topology.kubernetes.io/region "
                           "kubernetes.io/arch kubernetes.io/os");
}

uint32_t pool_min_values(const struct pool *pool, sym key)
{
    uint32_t most = 0;
    EACH (least, pool->min_values)
        most = least->key == key ? MAX(most, least->count) : most;
    return most;
}

static void add_pair(struct text *text, const char *key, struct str value)
{
    json_separate(text);
    json_add(text, "%s:", key);
    json_add_string(text, value);
}

static void add_distinct(struct arena *arena, str_vec *values, const struct value *value)
{
    EACH (known, *values)
        if (str_equal(*known, value_str(value)))
            return;
    if (value)
        PUSH(arena, *values, value_str(value));
}

/* Those that the label has on the planned type and on its alternatives. Of the latter, the Machine
 * tells only what minValues counts. */
static str_vec values_of(const struct claim_writer *writer, sym key)
{
    const char *name = name_of(writer->cluster, key);
    const value_list alternatives = value_items(value_get(writer->spec, "alternatives"));
    str_vec values = {0};
    add_distinct(writer->text.arena, &values, value_get(value_get(writer->spec, "labels"), name));
    EACH (alternative, alternatives)
        add_distinct(writer->text.arena, &values,
                     key == SYM_INSTANCE_TYPE ? value_get(alternative, "instanceType")
                                              : value_get(value_get(alternative, "labels"), name));
    return values;
}

/* Each once: the four that make an offering, then those of the pool's requirements and labels. */
static id_vec list_keys(const struct claim_writer *writer)
{
    static const sym given[] = {SYM_INSTANCE_TYPE, SYM_ZONE, SYM_CAPACITY_TYPE, SYM_POOL};
    id_vec keys = {0};
    for (size_t i = 0; i < ARRAY_LEN(given); i++)
        ids_add(writer->text.arena, &keys, given[i]);
    EACH (requirement, writer->pool->requirements)
        ids_add(writer->text.arena, &keys, requirement->key);
    EACH (label, writer->pool->labels)
        ids_add(writer->text.arena, &keys, label->key);
    return keys;
}

static void add_labels(struct claim_writer *writer, id_vec keys)
{
    struct text *text = &writer->text;
    const struct value *class = value_at(writer->pool_tree, "spec.template.spec.nodeClassRef");
    const struct str class_key = str_lower(
        text->arena, str_of(arena_format(text->arena, "%.*s/%.*s", STR_ARG(str_at(class, "group")),
                                         STR_ARG(str_at(class, "kind")))));
    json_add(text, "'labels':{%s:%s,'karpenter.sh/nodepool':%s", LABEL_MACHINE,
             writer->machine->object.name, writer->machine->pool);
    if (str_at(class, "group").len)
        add_pair(text, class_key.at, str_at(class, "name"));
    EACH (key, keys) {
        const sym fixed = label_value(writer->pool->labels, *key);
        const str_vec values = values_of(writer, *key);
        if (fixed != NONE)
            add_pair(text, name_of(writer->cluster, *key),
                     sym_str(&writer->cluster->symbols, fixed));
        else if (values.len == 1 && !label_is_set_by_cloud(writer->cluster, *key))
            add_pair(text, name_of(writer->cluster, *key), values.at[0]);
    }
    json_add(text, "}");
}

/* One zone and one capacity type may have less variety than the pool asks for. */
static bool lowers_min_values(const struct claim_writer *writer)
{
    EACH (least, writer->pool->min_values)
        if (values_of(writer, least->key).len < least->count)
            return true;
    return false;
}

static void add_annotations(struct claim_writer *writer)
{
    static const char *const copied[] = {POOL_HASH, POOL_HASH "-version"};
    struct text *text = &writer->text;
    const struct value *given = value_get(writer->spec, "annotations");
    json_add(text, "'annotations':{");
    json_add_members(text, given);
    /* With the pool's hash, Karpenter marks the claim Drifted when the pool changes. */
    for (size_t i = 0; i < ARRAY_LEN(copied); i++)
        if (annotation_of(writer->pool_tree, copied[i]).len)
            add_pair(text, copied[i], annotation_of(writer->pool_tree, copied[i]));
    /* A pool that protects its nodes itself means Stowage too, so its mark is left as a user's. */
    if (!str_is(value_str(value_get(given, ANNOTATION_DO_NOT_DISRUPT)), "true")) {
        add_pair(text, ANNOTATION_DO_NOT_DISRUPT, STR("true"));
        add_pair(text, ANNOTATION_HOLD, STR("true"));
    }
    if (lowers_min_values(writer))
        add_pair(text, MIN_VALUES_RELAXED, STR("true"));
    json_add(text, "}");
}

static void add_requirement(struct claim_writer *writer, sym key, enum operator_kind op,
                            str_vec values)
{
    struct text *text = &writer->text;
    const size_t least = op == OP_IN ? MIN(pool_min_values(writer->pool, key), values.len) : 0;
    writer->requirements++;
    json_separate(text);
    json_add(text, "{'key':%s,'operator':%s,'values':[", name_of(writer->cluster, key),
             operator_name(op));
    EACH (value, values) {
        json_separate(text);
        json_add_string(text, *value);
    }
    json_add(text, "]");
    if (least > 1)
        json_add(text, ",'minValues':%lld", (long long)least);
    json_add(text, "}");
}

static void pass_on_requirements(struct claim_writer *writer, sym key)
{
    EACH (requirement, writer->pool->requirements) {
        str_vec values = {0};
        if (requirement->key != key)
            continue;
        EACH (value, requirement->values)
            PUSH(writer->text.arena, values, sym_str(&writer->cluster->symbols, *value));
        add_requirement(writer, key, requirement->op, values);
    }
}

/* Of other labels that the cloud sets, the plan may know only the value on its own type, or none.
 */
static bool is_decided(const struct claim_writer *writer, sym key)
{
    return key == SYM_INSTANCE_TYPE || key == SYM_ZONE || key == SYM_CAPACITY_TYPE ||
           key == SYM_POOL || key == SYM_ARCH || key == SYM_OS ||
           label_value(writer->pool->labels, key) != NONE || pool_min_values(writer->pool, key) ||
           !label_is_set_by_cloud(writer->cluster, key);
}

static void add_requirements_on(struct claim_writer *writer, sym key)
{
    const str_vec values = values_of(writer, key);
    if (values.len && is_decided(writer, key))
        add_requirement(writer, key, OP_IN, values);
    else
        pass_on_requirements(writer, key);
}

/* A provider reads the requirements and not the labels, so only the keys that it sets must fit. */
static void add_requirements(struct claim_writer *writer, id_vec keys)
{
    json_add(&writer->text, "'requirements':[");
    EACH (key, keys)
        if (label_is_set_by_cloud(writer->cluster, *key))
            add_requirements_on(writer, *key);
    EACH (key, keys)
        if (!label_is_set_by_cloud(writer->cluster, *key) &&
            writer->requirements < MOST_REQUIREMENTS)
            add_requirements_on(writer, *key);
    json_add(&writer->text, "]");
}

/* The definition refuses an empty value. */
static void add_taints(struct claim_writer *writer, const char *field)
{
    struct text *text = &writer->text;
    const value_list taints = value_items(value_get(writer->spec, field));
    json_add(text, ",%s:[", field);
    EACH (taint, taints) {
        json_separate(text);
        json_add(text, "{'key':%p,'effect':%p", value_get(taint, "key"),
                 value_get(taint, "effect"));
        if (str_at(taint, "value").len)
            add_pair(text, "value", str_at(taint, "value"));
        json_add(text, "}");
    }
    json_add(text, "]");
}

/* A provider launches no type that it does not know to have all that is requested. */
static bool is_known_to_providers(struct str resource)
{
    return str_among(resource, "cpu memory pods ephemeral-storage nvidia.com/gpu amd.com/gpu "
                               "habana.ai/gaudi") ||
           str_starts_with(resource, "aws.amazon.com/") ||
           str_starts_with(resource, "vpc.amazonaws.com/");
}

static void add_requests(struct claim_writer *writer)
{
    struct text *text = &writer->text;
    const member_list requests = value_members(value_get(writer->spec, "requests"));
    json_add(text, ",'resources':{'requests':{");
    EACH (request, requests)
        if (is_known_to_providers(member_key(request)))
            add_pair(text, str_chars(text->arena, member_key(request)), value_str(&request->value));
    json_add(text, "}}");
}

/* A claim's spec cannot be changed, so it has its pool's expiry in case Stowage is uninstalled. */
static void add_template_fields(struct claim_writer *writer)
{
    const struct value *node = value_at(writer->pool_tree, "spec.template.spec");
    json_add(&writer->text, ",'nodeClassRef':%p", value_get(node, "nodeClassRef"));
    if (writer->is_v1beta1)
        json_add(&writer->text, ",'kubelet':%p", value_get(node, "kubelet"));
    else
        json_add(&writer->text, ",'expireAfter':%p,'terminationGracePeriod':%p",
                 value_get(node, "expireAfter"), value_get(node, "terminationGracePeriod"));
}

const char *node_claim_for(struct runtime *runtime, const struct machine *machine)
{
    struct mirror *mirror = &runtime->mirror;
    struct arena *arena = &runtime->scratch;
    const struct pool *pool = supply_find_pool(mirror, machine->pool);
    const struct value *tree =
        mirror_tree(mirror, mirror_find(mirror, KIND_POOL, machine->pool, 0));
    if (!pool || !tree)
        return NULL;
    const struct value pool_tree = value_copy(arena, tree);
    struct claim_writer writer = {.text.arena = arena,
                                  .cluster = mirror->cluster,
                                  .machine = machine,
                                  .pool = pool,
                                  .spec = value_get(mirror_tree(mirror, &machine->object), "spec"),
                                  .pool_tree = &pool_tree,
                                  .is_v1beta1 =
                                      str_ends_with(mirror->served[KIND_NODE_CLAIM], "/v1beta1")};
    const id_vec keys = list_keys(&writer);
    json_add(&writer.text,
             "{'apiVersion':%s,'kind':'NodeClaim','metadata':{'name':%s,'ownerReferences':["
             "{'apiVersion':%s,'kind':'NodePool','name':%s,'uid':%p,'blockOwnerDeletion':true}],",
             str_chars(arena, mirror->served[KIND_NODE_CLAIM]), machine->object.name,
             str_chars(arena, mirror->served[KIND_POOL]), machine->pool,
             value_at(&pool_tree, "metadata.uid"));
    add_labels(&writer, keys);
    json_add(&writer.text, ",");
    add_annotations(&writer);
    json_add(&writer.text, "},'spec':{");
    add_requirements(&writer, keys);
    add_taints(&writer, "taints");
    add_taints(&writer, "startupTaints");
    add_requests(&writer);
    add_template_fields(&writer);
    json_add(&writer.text, "}}");
    return text_chars(&writer.text);
}
