/* Moves a pod's record from state to state, and keeps all that is counted from it in step. */
#ifndef CONTROLLER_MIRROR_PODS_H
#define CONTROLLER_MIRROR_PODS_H

#include "controller/mirror/mirror.h"

/* For any state that has neither a place nor a node. */
void pod_set_state(struct mirror *mirror, struct pod_record *record, enum pod_state state);

/* Gives up the pod's place, and has it planned again. */
void pod_release(struct mirror *mirror, struct pod_record *record);

void pod_promise(struct mirror *mirror, struct pod_record *record, const char *place);

/* From now on it counts as on the node. */
void pod_assume(struct mirror *mirror, struct pod_record *record, struct host *host);

void promise_make(struct mirror *mirror, struct promise *promise, const char *place);
void promise_drop(struct promise *promise);

struct pod_record *pod_find(struct mirror *mirror, const struct cluster *cluster,
                            const struct pod *pod, uint64_t serial);

/* Whether a node is bought for this pod when none has room. */
static inline bool pod_is_bought_for(const struct mirror *mirror, const struct pod_record *record)
{
    return mirror->options->provider && (record->is_ours || mirror->options->sole_autoscaler) &&
           !pod_is_node_agent(&record->pod);
}

/* Of a condition's reason and message, to tell whether a pod shows them already. */
uint32_t condition_hash(struct str reason, struct str message);

#endif
