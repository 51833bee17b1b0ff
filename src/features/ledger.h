/* Works out what to change on a node. Annotations record what is ours, and nothing else is touched:
 * an item that someone else has set is neither overwritten nor adopted. */
#ifndef FEATURES_LEDGER_H
#define FEATURES_LEDGER_H

#include "features/rules.h"

/* Node Feature Discovery's own. */
#define RECORD_LABELS "nfd.node.kubernetes.io/feature-labels"
#define RECORD_ANNOTATIONS "nfd.node.kubernetes.io/feature-annotations"
#define RECORD_RESOURCES "nfd.node.kubernetes.io/extended-resources"
#define RECORD_TAINTS "nfd.node.kubernetes.io/taints"

/* Apart from those, or an nfd-master that runs beside us would lift them. */
#define RECORD_DEDICATED "stowage.dev/dedicated-taints"

/* Shows that Stowage keeps NFD's records here: "agent" if the node's agent has been heard. */
#define RECORD_KEEPER "stowage.dev/features"

/* Each of the two that is NULL leaves its part of the node as it is. */
struct node_update ledger_reconcile(struct cluster *cluster, struct arena *arena,
                                    const struct node *node, const struct wanted *by_rules,
                                    const taint_vec *by_dedication);

/* Empty if the node lacks it. */
struct str node_annotation(const struct cluster *cluster, const struct node *node, const char *key);

/* Adds the change, unless the node has it already. Empty text deletes. */
void update_annotation(struct cluster *cluster, struct arena *arena, const struct node *node,
                       struct node_update *update, const char *key, struct str text);

/* The node's taints that a record names. */
taint_vec recorded_taints(const struct cluster *cluster, struct arena *arena,
                          const struct node *node, const char *record);

/* As a record lists them. */
const char *taints_record(struct arena *arena, const struct cluster *cluster, taint_list taints);

#endif
