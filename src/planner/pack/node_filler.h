/* Fills one node at a time with the most valuable mix of loose pods. The node filler holds the
 * classes to choose from, laid out for the vector scan. */
#ifndef PLANNER_PACK_NODE_FILLER_H
#define PLANNER_PACK_NODE_FILLER_H

#include "planner/solution/solution.h"

enum {
    NODE_FILLER_CAPACITY = 320
};

/* How a fill chooses. The search varies these from try to try. */
struct style {
    double noise;   /* how far values are scattered, as a fraction */
    double balance; /* how much a lopsided remainder counts against a pod */
    double urgency; /* how far pods that need many nodes or particular ones go first */
};

#define STYLE_PLAIN                                                                                \
    {                                                                                              \
        .noise = 0, .balance = 1, .urgency = 1                                                     \
    }

struct node_filler {
    struct solution *solution;
    struct style style;
    uint32_t len;
    int32_t stranded; /* by the last fill: pods that needed its `keep`, and can go nowhere else */
    size_t dimension_count;
    size_t resources[SCAN_MAX_DIMENSIONS];
    uint32_t classes[NODE_FILLER_CAPACITY];
    float needs[SCAN_MAX_DIMENSIONS][NODE_FILLER_CAPACITY];
    float value[NODE_FILLER_CAPACITY];
    float scatter[NODE_FILLER_CAPACITY];
    float appeal[NODE_FILLER_CAPACITY]; /* the value, with noise and urgency */
    bool rides[NODE_FILLER_CAPACITY];   /* would rather go elsewhere, so it only takes what is left
                                           over */
};

/* In the solution's scratch arena. */
struct node_filler *node_filler_new(struct solution *solution, struct style style);

/* Does nothing if the node filler is full. */
void node_filler_add(struct node_filler *node_filler, uint32_t class);

/* Moves the last class into place `index`. */
void node_filler_drop(struct node_filler *node_filler, uint32_t index);

/* How many new nodes the class's loose pods need at least. */
int32_t nodes_needed(const struct solution *solution, uint32_t class);

/* Works out each class's appeal from what is loose now. Returns the most nodes that any needs. */
int32_t node_filler_rank(struct node_filler *node_filler);

/* Adds pods to `node`, then swaps its arrivals for better ones, which may put classes on the node
 * filler. `keep` is a class that is never swapped out, or NONE. Returns the value added, without
 * riders. */
double node_filler_fill(struct node_filler *node_filler, uint32_t node, uint32_t keep);

#endif
