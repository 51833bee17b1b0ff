/* The part of the mirror that one question needs, as a cluster for the planner. Pods that cannot
 * bear on the question are left out, and count only as the sums that the mirror keeps for each
 * node, so a view's cost does not grow with their number.
 *
 * Once finished, a view may go to another thread while the mirror changes. */
#ifndef CONTROLLER_MIRROR_VIEW_H
#define CONTROLLER_MIRROR_VIEW_H

#include "controller/mirror/bearing.h"
#include "controller/mirror/mirror.h"

enum view_feature {
    VIEW_PROMISES = 1 << 0, /* promised pods are on their nodes, and machines in flight are nodes */
    VIEW_LAUNCHES = 1 << 1, /* those machines take pods, and more can be launched */
    VIEW_ALL_PODS = 1 << 2,
    VIEW_PRICES = 1 << 3,
};

/* Where one of the view's pods came from. */
struct view_row {
    uint64_t serial; /* of its record; 0 if it has none */
    enum row_kind {
        ROW_CANDIDATE,
        ROW_RESIDENT,
        ROW_PROMISED,
    } kind;
};

/* Holds pointers to itself: do not copy one. */
struct view {
    struct cluster cluster;
    VEC(struct view_row) rows;
    struct mirror *mirror;
    uint32_t features;
    uint64_t stamp;
    int64_t now;
    struct bearing bearing;
    bool needs_storage;
    VEC(amount_vec) unlisted; /* by node */
};

/* Adds the nodes. From here to `view_finish` the mirror must not change, and no other view begin.
 */
void view_begin(struct view *view, struct mirror *mirror, uint32_t features);

/* Adds a copy of the pod, on `node` or on NONE. The pointer is good until the next is added. */
struct pod *view_add_pod(struct view *view, const struct pod *pod, uint32_t node,
                         struct view_row row);

/* Adds the pod as a pending one, whatever it is, and returns its row. */
uint32_t view_add_candidate(struct view *view, const struct pod *pod, uint64_t serial);

/* Lists every pod of the node. Each one's record then has its `view_row`. */
void view_list_host(struct view *view, const struct host *host);

/* For a pod that is about to go. It still takes its room, and counts for nothing else. */
static inline void view_leave_out(const struct view *view, struct pod_record *record)
{
    record->view_stamp = view->stamp;
}

/* The node that a promise's place stands for, or NONE. */
uint32_t view_place(const struct view *view, const char *place);

void view_finish(struct view *view);

/* Does not touch the mirror. */
MUST_USE bool view_resolve(struct view *view, struct error *err);

static inline const char *view_node_name(const struct view *view, uint32_t node)
{
    return name_of(&view->cluster, view->cluster.nodes.at[node].name);
}

/* The record of a row's pod, unless that has gone. */
struct pod_record *view_record(const struct view *view, uint32_t row);

void view_free(struct view *view);

#endif
