/* Tables that ask of each node whether it takes the pending pod "p". */
#ifndef SUPPORT_VERDICTS_H
#define SUPPORT_VERDICTS_H

#include "support/clusters.h"

#define FITS "fits"
#define NOT_SELECTED "node(s) didn't match Pod's node affinity/selector"
#define TAINTED(key, value) "node(s) had untolerated taint {" key ": " value "}"
#define CORDONED "node(s) were unschedulable"

#define PENDING(spec) POD("name: p", spec)
#define NODE_TERMS(terms)                                                                          \
    "affinity: {nodeAffinity: {" REQUIRED ": {nodeSelectorTerms: [" terms "]}}}"

enum {
    MAX_NODES = 5
};

struct verdict_row {
    const char *rule;
    object_list objects;
    const char *want[MAX_NODES]; /* by node: FITS, or kube-scheduler's reasons, sorted */
};

void expect_verdicts(struct bench *bench, const char *const *common, const struct verdict_row *rows,
                     size_t count);

#endif
