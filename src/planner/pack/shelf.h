/* Fills one node at a time with the most valuable mix of loose pods. The shelf holds the classes to
 * choose from, laid out for the vector scan. */
#ifndef PLANNER_PACK_SHELF_H
#define PLANNER_PACK_SHELF_H

#include "planner/draft/draft.h"

enum {
    SHELF_CAPACITY = 320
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

struct shelf {
    struct draft *draft;
    struct style style;
    uint32_t len;
    int32_t stranded; /* by the last fill: pods that needed its `keep`, and can go nowhere else */
    size_t dimension_count;
    size_t resources[SCAN_MAX_DIMENSIONS];
    uint32_t classes[SHELF_CAPACITY];
    float needs[SCAN_MAX_DIMENSIONS][SHELF_CAPACITY];
    float value[SHELF_CAPACITY];
    float scatter[SHELF_CAPACITY];
    float appeal[SHELF_CAPACITY]; /* the value, with noise and urgency */
    bool rides[SHELF_CAPACITY]; /* would rather go elsewhere, so it only takes what is left over */
};

/* In the draft's scratch arena. */
struct shelf *shelf_new(struct draft *draft, struct style style);

/* Does nothing if the shelf is full. */
void shelf_add(struct shelf *shelf, uint32_t class);

/* Moves the last class into place `index`. */
void shelf_drop(struct shelf *shelf, uint32_t index);

/* How many new nodes the class's loose pods need at least. */
int32_t nodes_needed(const struct draft *draft, uint32_t class);

/* Works out each class's appeal from what is loose now. Returns the most nodes that any needs. */
int32_t shelf_rank(struct shelf *shelf);

/* Adds pods to `node`, then swaps its arrivals for better ones, which may put classes on the shelf.
 * `keep` is a class that is never swapped out, or NONE. Returns the value added, without riders. */
double shelf_fill(struct shelf *shelf, uint32_t node, uint32_t keep);

#endif
