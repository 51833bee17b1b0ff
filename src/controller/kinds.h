/* The kinds of object that Stowage reads from a cluster. */
#ifndef CONTROLLER_KINDS_H
#define CONTROLLER_KINDS_H

#include "kube/informer.h"

enum kind {
    KIND_NAMESPACE,
    KIND_PRIORITY_CLASS,
    KIND_POOL,
    KIND_TYPE,
    KIND_EC2_CLASS,
    KIND_AKS_CLASS,
    KIND_NODE,
    KIND_NODE_CLAIM,
    KIND_MACHINE,
    KIND_POD,
    KIND_DAEMON_SET,
    KIND_BUDGET,
    KIND_GANG,
    KIND_VOLUME,
    KIND_CLAIM,
    KIND_STORAGE_CLASS,
    KIND_STORAGE_CAPACITY,
    KIND_CSI_NODE,
    KIND_CSI_DRIVER,
    KIND_ATTACHMENT,
    KIND_DEVICE_CLAIM,
    KIND_NODE_FEATURE,
    KIND_RULE_SET,
    KIND_DEDICATION,
    KIND_COUNT,
};

const struct resource *kind_resource(enum kind kind);
/* KIND_COUNT if there is none. */
enum kind kind_named(struct str name);
enum kind kind_of(const struct resource *resource);

/* The marks that Stowage leaves on objects. */
#define LABEL_MACHINE "stowage.dev/machine"
#define ANNOTATION_HOLD "stowage.dev/hold"
#define ANNOTATION_DRAIN "stowage.dev/drain"
#define ANNOTATION_MOVED "stowage.dev/moved-at"
#define ANNOTATION_SURGE "stowage.dev/surge"
#define ANNOTATION_SURGED "stowage.dev/surged-from"
#define ANNOTATION_DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"

static inline struct str annotation_of(const struct value *object, const char *key)
{
    return value_str(value_get(value_at(object, "metadata.annotations"), key));
}

static inline struct str label_of(const struct value *object, const char *key)
{
    return value_str(value_get(value_at(object, "metadata.labels"), key));
}

static inline const struct value *condition_of(const struct value *object, const char *type)
{
    return value_find(value_at(object, "status.conditions"), "type", str_of(type));
}

#endif
