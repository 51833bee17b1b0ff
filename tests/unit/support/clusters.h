/* Tables whose rows are small clusters, written in YAML. */
#ifndef SUPPORT_CLUSTERS_H
#define SUPPORT_CLUSTERS_H

#include "model/cluster.h"
#include "support/bench.h"

/* The arguments are the insides of YAML maps. */
#define OBJECT(kind, metadata, rest) "{kind: " kind ", metadata: {" metadata "}, " rest "}"
#define POD(metadata, spec) OBJECT("Pod", metadata, "spec: {containers: [{name: app}], " spec "}")
#define NODE(name, labels, spec)                                                                   \
    OBJECT("Node", "name: " name ", labels: {kubernetes.io/hostname: " name ", " labels "}",       \
           "spec: {" spec "}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}")
#define POOL(name, labels, requirements)                                                           \
    OBJECT("NodePool", "name: " name,                                                              \
           "spec: {template: {metadata: {labels: {" labels "}}, "                                  \
           "spec: {requirements: [" requirements "]}}}")

#define ZONE "topology.kubernetes.io/zone"
#define HOST "kubernetes.io/hostname"
#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define CREATED "creationTimestamp: '2024-01-01T00:00:00Z'"
#define DELETED "deletionTimestamp: '2024-01-02T00:00:00Z'"

enum {
    MAX_OBJECTS = 8
};

/* One YAML document each, or "--scale KIND/NAMESPACE/NAME=N", or "--spot-discount FRACTION". An
 * object replaces an earlier one of the same name. */
typedef const char *object_list[MAX_OBJECTS];

typedef const char *cluster_view(struct arena *arena, const struct cluster *cluster);

/* What `view` says of the cluster that `common` (or NULL) and `own` make together, or else
 * "error: " and the message. */
const char *view_cluster(struct arena *arena, const char *const *common, const object_list own,
                         cluster_view *view);

struct cluster_row {
    const char *rule;
    object_list objects;
    const char *want;
};

void expect_views(struct bench *bench, const char *const *common, const struct cluster_row *rows,
                  size_t count, cluster_view *view);

/* NONE if the cluster never met this text. */
sym symbol_named(const struct cluster *cluster, const char *text);

/* The pod that a row is about, which is named "p" in any namespace. Fails the test without one. */
const struct pod *subject_pod(const struct cluster *cluster);

/* "cpu=250, memory=1024", in millicores and whole units. */
const char *show_amounts(struct arena *arena, const struct cluster *cluster, amount_list amounts);

#endif
