#include "controller/marking/node_patch.h"

#include "features/ledger.h"

static void add_changes(struct text *text, const struct cluster *cluster, const char *field,
                        label_vec changes)
{
    json_separate(text);
    json_add(text, "%s:{", field);
    EACH (change, changes) {
        json_separate(text);
        json_add(text, "%s:", name_of(cluster, change->key));
        if (change->value == NONE)
            json_add(text, "null");
        else
            json_add_string(text, sym_str(&cluster->symbols, change->value));
    }
    json_add(text, "}");
}

static bool is_among(const struct cluster *cluster, taint_vec taints, const struct value *taint)
{
    EACH (each, taints)
        if (str_is(str_at(taint, "key"), name_of(cluster, each->key)) &&
            str_is(str_at(taint, "effect"), taint_effect_name(each->effect)))
            return true;
    return false;
}

/* Those that stay are copied whole, with fields that we do not read. */
static void add_taints(struct text *text, const struct cluster *cluster,
                       const struct node_update *update, const struct value *node)
{
    const value_list present = value_items(value_at(node, "spec.taints"));
    json_add(text, ",'spec':{'taints':[");
    EACH (taint, present) {
        if (is_among(cluster, update->added_taints, taint) ||
            is_among(cluster, update->removed_taints, taint))
            continue;
        json_separate(text);
        json_add_value(text, taint);
    }
    EACH (taint, update->added_taints) {
        json_separate(text);
        json_add(text, "{'key':%s,'value':%s,'effect':%s}", name_of(cluster, taint->key),
                 name_of(cluster, taint->value), taint_effect_name(taint->effect));
    }
    json_add(text, "]}");
}

struct node_patch node_patch_for(struct arena *arena, const struct cluster *cluster,
                                 const struct node_update *update, const struct value *node,
                                 const char *version)
{
    struct text text = {.arena = arena};
    json_add(&text, "{'metadata':{'resourceVersion':%s", version);
    if (update->resources.len) {
        label_vec record = {0};
        EACH (change, update->annotations)
            if (str_is(sym_str(&cluster->symbols, change->key), RECORD_RESOURCES))
                PUSH(arena, record, *change);
        add_changes(&text, cluster, "annotations", record);
        json_add(&text, "},'status':{");
        add_changes(&text, cluster, "capacity", update->resources);
        add_changes(&text, cluster, "allocatable", update->resources);
        json_add(&text, "}}");
        return (struct node_patch){"/status", text_chars(&text)};
    }
    add_changes(&text, cluster, "labels", update->labels);
    add_changes(&text, cluster, "annotations", update->annotations);
    json_add(&text, "}");
    if (update->added_taints.len || update->removed_taints.len)
        add_taints(&text, cluster, update, node);
    json_add(&text, "}");
    return (struct node_patch){"", text_chars(&text)};
}
