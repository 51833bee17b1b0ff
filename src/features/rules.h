/* Runs every NodeFeatureRule on one node's features, as Node Feature Discovery does. */
#ifndef FEATURES_RULES_H
#define FEATURES_RULES_H

#include "features/template.h"

/* What a node should have. */
struct wanted {
    label_vec labels;
    label_vec annotations;
    label_vec resources;
    taint_vec taints;
};

struct parsed_template {
    const struct template *template; /* or NULL */
    const char *fault;
};

/* Good while the cluster's rules and NodeFeatures stay as they are. It must not move. */
struct rule_engine {
    struct cluster *cluster;
    struct tester tester;
    id_vec sets;                             /* in the order of their names */
    TABLE(id_vec) features_of;               /* by node */
    TABLE(struct parsed_template) templates; /* by source */
    sym matched;                             /* "rule.matched" */
};

/* Leaves out the NodeFeatures of untrusted namespaces, with a warning. `home` is as in trust.h. */
void rule_engine_init(struct rule_engine *engine, struct cluster *cluster, const char *home);
void rule_engine_free(struct rule_engine *engine);

/* Whether the node has any NodeFeature, and whether one is its agent's: named as the node is. */
bool node_is_described(const struct rule_engine *engine, sym node, bool *by_agent);

/* Keys are as the rules spell them, and nothing is checked yet. Faults become warnings. */
struct wanted rules_evaluate(struct rule_engine *engine, sym node, struct arena *arena);

#endif
