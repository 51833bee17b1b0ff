#include "features/vetting.h"

#include "base/names.h"
#include "model/quantity.h"

enum item_kind {
    ITEM_LABEL,
    ITEM_ANNOTATION,
    ITEM_RESOURCE,
    ITEM_TAINT
};

struct vetter {
    struct cluster *cluster;
    struct arena *arena;
    sym node;
};

sym key_with_prefix(struct cluster *cluster, struct arena *arena, struct str key)
{
    struct text text = {.arena = arena};
    if (key.len && memchr(key.at, '/', key.len))
        return sym_of(&cluster->symbols, key);
    text_add(&text, STR(FEATURE_PREFIX));
    text_add(&text, key);
    return sym_of(&cluster->symbols, (struct str){text.at, text.len});
}

static bool is_within(struct str domain, const char *parent)
{
    return str_ends_with(domain, parent) &&
           (domain.len == strlen(parent) || domain.at[domain.len - strlen(parent) - 1] == '.');
}

/* An entry that starts with a star stands for all domains that end as it does. */
static bool lists_domain(const struct vetter *vetter, sym list, struct str domain)
{
    for (struct str rest = sym_str(&vetter->cluster->symbols, list); rest.len;) {
        const struct str entry = str_trim_space(str_cut(&rest, ','));
        if (str_starts_with(entry, "*") ? str_ends_with(domain, str_chars(vetter->arena, entry) + 1)
                                        : str_equal(entry, domain))
            return true;
    }
    return false;
}

static const char *complaint_about_domain(const struct vetter *vetter, enum item_kind kind,
                                          struct str domain)
{
    bool is_denied = false;
    if (is_within(domain, "stowage.dev"))
        return "its domain is reserved for Stowage";
    EACH (set, vetter->cluster->rule_sets) {
        if (kind == ITEM_LABEL && lists_domain(vetter, set->extra_label_domains, domain))
            return NULL;
        is_denied |= kind == ITEM_LABEL && lists_domain(vetter, set->denied_label_domains, domain);
    }
    if (is_denied)
        return "its domain is in stowage.dev/deny-label-ns";
    if (is_within(domain, "kubernetes.io") && !is_within(domain, "feature.node.kubernetes.io") &&
        !(kind == ITEM_LABEL && is_within(domain, "profile.node.kubernetes.io")))
        return "its domain is reserved for Kubernetes";
    /* These put a node in a pool, which may then remove it. */
    if (kind == ITEM_LABEL && is_within(domain, "karpenter.sh"))
        return "its domain is reserved for Karpenter";
    return NULL;
}

static const char *complaint_about(const struct vetter *vetter, enum item_kind kind, struct str key,
                                   struct str value)
{
    struct str name = key;
    const struct str domain = str_cut(&name, '/');
    struct error err;
    int64_t milli;
    if (!is_qualified_name(key))
        return "its key is not valid";
    if (!name.len)
        return "its key has no domain";
    const char *complaint = complaint_about_domain(vetter, kind, domain);
    if (complaint)
        return complaint;
    if (kind == ITEM_ANNOTATION)
        return value.len <= 1024 ? NULL : "its value is longer than 1,024 bytes";
    if (kind == ITEM_RESOURCE)
        return quantity_parse_milli(value, &milli, &err) && milli % 1000 == 0 &&
                       milli <= QUANTITY_MAX_MILLI
                   ? NULL
                   : "its value is not a whole quantity";
    return is_label_value(value) ? NULL : "its value is not valid";
}

static bool passes(const struct vetter *vetter, enum item_kind kind, struct label item,
                   const char *complaint)
{
    static const char *const nouns[] = {"label", "annotation", "extended resource", "taint"};
    struct cluster *cluster = vetter->cluster;
    const struct str key = sym_str(&cluster->symbols, item.key),
                     value = sym_str(&cluster->symbols, item.value);
    complaint = complaint ? complaint : complaint_about(vetter, kind, key, value);
    if (complaint)
        cluster_warn(cluster,
                     arena_format(vetter->arena, "Node %s", name_of(cluster, vetter->node)),
                     "the %s %.*s=%.*s is left out, as %s", nouns[kind], STR_BRIEF(key),
                     STR_BRIEF(value), complaint);
    return !complaint;
}

static label_vec vet_map(const struct vetter *vetter, enum item_kind kind, label_vec given)
{
    label_vec kept = {0};
    EACH (item, given) {
        const sym key = key_with_prefix(vetter->cluster, vetter->arena,
                                        sym_str(&vetter->cluster->symbols, item->key));
        const bool is_outranked =
            key != item->key && element_value((label_list){given.at, given.len}, key) != NONE;
        if (!is_outranked && passes(vetter, kind, (struct label){key, item->value}, NULL))
            label_set(vetter->arena, &kept, key, item->value);
    }
    return kept;
}

/* A node has one taint of a key and an effect, so the later value wins. */
static taint_vec vet_taints(const struct vetter *vetter, taint_vec given)
{
    taint_vec kept = {0};
    EACH (taint, given) {
        if (!passes(vetter, ITEM_TAINT, (struct label){taint->key, taint->value},
                    taint->effect == EFFECT_ANY
                        ? "its effect is not NoSchedule, PreferNoSchedule or NoExecute"
                        : NULL))
            continue;
        const struct taint *earlier = taint_find((taint_list){kept.at, kept.len}, taint);
        if (earlier)
            kept.at[earlier - kept.at] = *taint;
        else
            PUSH(vetter->arena, kept, *taint);
    }
    return kept;
}

struct wanted wanted_vetted(struct cluster *cluster, struct arena *arena, sym node,
                            const struct wanted *given)
{
    const struct vetter vetter = {cluster, arena, node};
    struct wanted wanted = {0};
    wanted.labels = vet_map(&vetter, ITEM_LABEL, given->labels);
    wanted.annotations = vet_map(&vetter, ITEM_ANNOTATION, given->annotations);
    wanted.resources = vet_map(&vetter, ITEM_RESOURCE, given->resources);
    wanted.taints = vet_taints(&vetter, given->taints);
    return wanted;
}
