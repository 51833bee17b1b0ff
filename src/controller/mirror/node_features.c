/* A NodeFeature can hold a kernel's whole configuration, and most nodes' are alike. So its JSON is
 * not kept, but written again from the decoded form, which the nodes share. */
#include "controller/mirror/keepers.h"

static void add_elements(struct text *text, const struct cluster *cluster, const char *field,
                         label_list elements)
{
    json_add(text, "%s:{", field);
    EACH (element, elements) {
        json_separate(text);
        json_add_string(text, sym_str(&cluster->symbols, element->key));
        json_add(text, ":");
        json_add_string(text, sym_str(&cluster->symbols, element->value));
    }
    json_add(text, "}");
}

static void add_features(struct text *text, const struct cluster *cluster, const char *field,
                         feature_list features, enum feature_kind kind)
{
    json_separate(text);
    json_add(text, "%s:{", field);
    EACH (feature, features) {
        if (!(feature->kinds & kind))
            continue;
        json_separate(text);
        json_add(text, "%s:{", name_of(cluster, feature->name));
        if (kind != FEATURE_INSTANCES) {
            add_elements(text, cluster, "elements",
                         kind == FEATURE_FLAGS ? feature->flags : feature->attributes);
        } else {
            json_add(text, "'elements':[");
            EACH (instance, feature->instances) {
                json_separate(text);
                json_add(text, "{");
                add_elements(text, cluster, "attributes", *instance);
                json_add(text, "}");
            }
            json_add(text, "]");
        }
        json_add(text, "}");
    }
    json_add(text, "}");
}

const struct node_feature *node_feature_of(const struct cluster *cluster,
                                           const struct object *object)
{
    const struct object_key key = {known_symbol(cluster, object->namespace),
                                   known_symbol(cluster, object->name)};
    return TABLE_GET(cluster->node_features, key);
}

const char *node_feature_json(struct arena *arena, const struct cluster *cluster,
                              const struct object *object)
{
    const struct node_feature *decoded = node_feature_of(cluster, object);
    struct text text = {.arena = arena};
    if (!decoded)
        return NULL;
    json_add(&text,
             "{'metadata':{'namespace':%s,'name':%s,'labels':{'nfd.node.kubernetes.io/"
             "node-name':%s}},'spec':{",
             object->namespace, object->name, name_of(cluster, decoded->node));
    add_elements(&text, cluster, "labels", decoded->labels);
    json_add(&text, ",'features':{");
    add_features(&text, cluster, "flags", decoded->features, FEATURE_FLAGS);
    add_features(&text, cluster, "attributes", decoded->features, FEATURE_ATTRIBUTES);
    add_features(&text, cluster, "instances", decoded->features, FEATURE_INSTANCES);
    json_add(&text, "}}}");
    return text_chars(&text);
}
