#include "features/ledger.h"

#include "features/vetting.h"
#include "model/quantity.h"

struct ledger {
    struct cluster *cluster;
    struct arena *arena;
    const struct node *node;
    struct node_update update;
};

struct str node_annotation(const struct cluster *cluster, const struct node *node, const char *key)
{
    const sym value =
        label_value(node->annotations, interner_find(&cluster->symbols, key, strlen(key)));
    return value == NONE ? STR("") : sym_str(&cluster->symbols, value);
}

void update_annotation(struct cluster *cluster, struct arena *arena, const struct node *node,
                       struct node_update *update, const char *key, struct str text)
{
    if (!str_equal(node_annotation(cluster, node, key), text))
        PUSH(arena, update->annotations,
             (struct label){sym_of(&cluster->symbols, str_of(key)),
                            text.len ? sym_of(&cluster->symbols, text) : NONE});
}

static void warn_of_theirs(const struct ledger *ledger, sym key)
{
    cluster_warn(
        ledger->cluster,
        arena_format(ledger->arena, "Node %s", name_of(ledger->cluster, ledger->node->name)),
        "someone else has set %.200s, so it is left as it is", name_of(ledger->cluster, key));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void reconcile_map(struct ledger *ledger, const char *record, label_list present,
                          label_vec wanted, label_vec *changes)
{
    struct cluster *cluster = ledger->cluster;
    label_vec ours = {0};
    VEC(const char *) names = {0};
    struct text text = {.arena = ledger->arena};
    for (struct str rest = node_annotation(cluster, ledger->node, record); rest.len;)
        label_set(ledger->arena, &ours,
                  key_with_prefix(cluster, ledger->arena, str_cut(&rest, ',')), SYM_TRUE);
    EACH (item, wanted) {
        const sym value = element_value(present, item->key);
        const char *name = name_of(cluster, item->key);
        if (value != NONE && element_value((label_list){ours.at, ours.len}, item->key) == NONE) {
            if (value != item->value)
                warn_of_theirs(ledger, item->key);
            continue;
        }
        if (value != item->value)
            PUSH(ledger->arena, *changes, *item);
        PUSH(ledger->arena, names,
             name + (str_starts_with(str_of(name), FEATURE_PREFIX) ? strlen(FEATURE_PREFIX) : 0));
    }
    EACH (item, ours)
        if (element_value(present, item->key) != NONE &&
            element_value((label_list){wanted.at, wanted.len}, item->key) == NONE)
            PUSH(ledger->arena, *changes, (struct label){item->key, NONE});
    SORT(names, compare_names);
    EACH (name, names) {
        text_separate(&text, ",");
        text_add(&text, str_of(*name));
    }
    update_annotation(cluster, ledger->arena, ledger->node, &ledger->update, record,
                      (struct str){text.at, text.len});
}

/* An amount that is as wanted is spelled as wanted, so that "1000" and "1k" do not differ. */
static label_list present_resources(const struct ledger *ledger, label_vec wanted)
{
    struct cluster *cluster = ledger->cluster;
    label_vec present = {0};
    EACH (amount, ledger->node->capacity) {
        const sym spelling = element_value((label_list){wanted.at, wanted.len}, amount->resource);
        struct error err;
        int64_t milli;
        const bool is_same =
            spelling != NONE &&
            quantity_parse_milli(sym_str(&cluster->symbols, spelling), &milli, &err) &&
            milli / 1000 == amount->value;
        label_set(ledger->arena, &present, amount->resource, is_same ? spelling : SYM_EMPTY);
    }
    return (label_list){present.at, present.len};
}

taint_vec recorded_taints(const struct cluster *cluster, struct arena *arena,
                          const struct node *node, const char *record)
{
    taint_vec taints = {0};
    for (struct str rest = node_annotation(cluster, node, record); rest.len;) {
        struct str effect = str_cut(&rest, ','), pair = str_cut(&effect, ':');
        const struct str key = str_cut(&pair, '=');
        EACH (taint, node->taints)
            if (str_is(key, name_of(cluster, taint->key)) &&
                str_is(effect, taint_effect_name(taint->effect)))
                PUSH(arena, taints, *taint);
    }
    return taints;
}

const char *taints_record(struct arena *arena, const struct cluster *cluster, taint_list taints)
{
    struct text text = {.arena = arena};
    EACH (taint, taints) {
        text_separate(&text, ",");
        text_add(&text, str_of(taint_format(arena, &cluster->symbols, taint)));
    }
    return text_chars(&text);
}

static const struct taint *find(taint_vec taints, const struct taint *taint)
{
    return taint_find((taint_list){taints.at, taints.len}, taint);
}

/* Takes one part's taints on, and records them. `kept` has those that earlier parts took on. */
static void claim_taints(struct ledger *ledger, const char *record, taint_vec wanted,
                         taint_vec ours, taint_vec *kept)
{
    struct cluster *cluster = ledger->cluster;
    taint_vec claimed = {0};
    EACH (taint, wanted) {
        const struct taint *present = taint_find(ledger->node->taints, taint);
        if (present && !find(ours, taint)) {
            if (present->value != taint->value)
                warn_of_theirs(ledger, taint->key);
            continue;
        }
        if (!present && taint->effect == EFFECT_NO_EXECUTE && cluster->bars_no_execute) {
            cluster_warn(
                cluster,
                arena_format(ledger->arena, "Node %s", name_of(cluster, ledger->node->name)),
                "the taint %.200s evicts pods, so it needs --allow-no-execute",
                taint_format(ledger->arena, &cluster->symbols, taint));
            continue;
        }
        PUSH(ledger->arena, claimed, *taint);
        if (find(*kept, taint))
            continue;
        PUSH(ledger->arena, *kept, *taint);
        if (!present || present->value != taint->value)
            PUSH(ledger->arena, ledger->update.added_taints, *taint);
    }
    update_annotation(
        cluster, ledger->arena, ledger->node, &ledger->update, record,
        str_of(taints_record(ledger->arena, cluster, (taint_list){claimed.at, claimed.len})));
}

static void reconcile_taints(struct ledger *ledger, const taint_vec *by_rules,
                             const taint_vec *by_dedication)
{
    static const char *const records[] = {RECORD_TAINTS, RECORD_DEDICATED};
    const taint_vec *const wanted[] = {by_rules, by_dedication};
    taint_vec ours = {0}, kept = {0};
    for (size_t part = 0; part < ARRAY_LEN(records); part++) {
        const taint_vec recorded =
            recorded_taints(ledger->cluster, ledger->arena, ledger->node, records[part]);
        EACH (taint, recorded) {
            PUSH(ledger->arena, ours, *taint);
            if (!wanted[part])
                PUSH(ledger->arena, kept, *taint);
        }
    }
    for (size_t part = 0; part < ARRAY_LEN(records); part++)
        if (wanted[part])
            claim_taints(ledger, records[part], *wanted[part], ours, &kept);
    EACH (taint, ledger->node->taints)
        if (find(ours, taint) && !find(kept, taint))
            PUSH(ledger->arena, ledger->update.removed_taints, *taint);
}

struct node_update ledger_reconcile(struct cluster *cluster, struct arena *arena,
                                    const struct node *node, const struct wanted *by_rules,
                                    const taint_vec *by_dedication)
{
    struct ledger ledger = {.cluster = cluster, .arena = arena, .node = node};
    if (by_rules) {
        reconcile_map(&ledger, RECORD_LABELS, node->labels, by_rules->labels,
                      &ledger.update.labels);
        reconcile_map(&ledger, RECORD_ANNOTATIONS, node->annotations, by_rules->annotations,
                      &ledger.update.annotations);
        reconcile_map(&ledger, RECORD_RESOURCES, present_resources(&ledger, by_rules->resources),
                      by_rules->resources, &ledger.update.resources);
    }
    reconcile_taints(&ledger, by_rules ? &by_rules->taints : NULL, by_dedication);
    return ledger.update;
}
