/* Machines: those that exist, and those that can be launched. */
#ifndef MODEL_CAPACITY_H
#define MODEL_CAPACITY_H

#include "model/amounts.h"
#include "model/selector.h"
#include "model/taint.h"

struct node {
    sym name;
    label_list labels;
    taint_list taints;
    amount_list capacity;
    amount_list allocatable;
    bool unschedulable;

    /* Set by cluster_resolve. */
    uint32_t pool; /* or NONE */
    sym capacity_type;
    bool priced;
    bool price_estimated;
    money price;
};

struct offering {
    sym zone;
    sym capacity_type;
    money price;
    bool estimated;
    label_list labels; /* that differ between a type's offerings */
};

struct instance_type {
    sym name;
    label_list labels;
    amount_list capacity;
    amount_list allocatable;
    LIST(struct offering) offerings;
};

enum {
    MAX_MIN_VALUES = 50
};

/* The types that could hold a new node's pods must show `count` values of `key`. */
struct min_values {
    sym key;
    uint32_t count;
};

struct pool {
    sym name;
    label_list labels;
    taint_list taints;
    selector requirements;
    LIST(struct min_values) min_values;
    amount_list limits; /* on summed capacity; SYM_NODES counts nodes */
    int32_t weight;
    bool is_static; /* it has `replicas`, so pods do not make it grow */
};

/* A node's value of a well-known label, under its current key or an older one; or NONE. */
sym node_known_label(const struct node *node, sym key);

#endif
