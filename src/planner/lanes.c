#include "planner/lanes.h"

#include "base/forest.h"
#include "constraints/verdict.h"

struct arrival {
    uint32_t class;
    uint32_t node;
};

struct lane {
    uint32_t wave;
    VEC(struct arrival) arrivals; /* of that wave */
};

struct lanes {
    struct arena *arena;
    const struct problem *problem;
    struct interner guards;  /* by their data */
    id_vec parent;           /* union-find over guards */
    uint32_t *guard_of;      /* by class: one of those that watch it, or NONE */
    struct lane *lanes;      /* by root */
    struct occupancy landed; /* as of the start of each lane's wave */
    struct interner touched; /* a guard, a domain and a wave */
};

static uint32_t guard_number(struct lanes *lanes, const struct check *guard)
{
    uint32_t id;
    if (intern_new(&lanes->guards, (const void *)&guard->data, sizeof guard->data, &id))
        PUSH(lanes->arena, lanes->parent, id);
    return id;
}

struct lanes *lanes_new(struct arena *arena, const struct problem *problem)
{
    struct lanes *lanes = NEW(arena, struct lanes);
    *lanes = (struct lanes){
        .arena = arena, .problem = problem, .guards.arena = arena, .touched.arena = arena};
    lanes->guard_of = NEW_ARRAY(arena, uint32_t, problem->classes.len);
    for (size_t c = 0; c < problem->classes.len; c++) {
        uint32_t first = NONE;
        for (size_t i = 0;
             problem->classes.at[c].role == ROLE_PENDING && i < problem->classes.at[c].feeds.len;
             i++) {
            EACH (guard, problem->counters.at[problem->classes.at[c].feeds.at[i]].guards) {
                const uint32_t id = guard_number(lanes, guard);
                first = first == NONE ? id : first;
                forest_join(lanes->parent.at, first, id);
            }
        }
        lanes->guard_of[c] = first;
    }
    lanes->lanes = NEW_ARRAY(arena, struct lane, lanes->parent.len);
    if (lanes->parent.len)
        occupancy_init(&lanes->landed, problem, CHECK_EXACT);
    return lanes;
}

void lanes_free(struct lanes *lanes)
{
    occupancy_free(&lanes->landed);
}

uint32_t lane_of(const struct lanes *lanes, uint32_t class)
{
    return lanes->guard_of[class] == NONE ? NONE
                                          : forest_root(lanes->parent.at, lanes->guard_of[class]);
}

/* Whether no other pod of the wave is in any of the pod's domains. With `claims`, it takes them. */
static bool has_domains_to_itself(struct lanes *lanes, struct arrival arrival, uint32_t wave,
                                  bool claims)
{
    const struct problem *problem = lanes->problem;
    EACH (counter, problem->classes.at[arrival.class].feeds) {
        EACH (guard, problem->counters.at[*counter].guards) {
            const uint32_t key[] = {guard_number(lanes, guard),
                                    occupancy_domain(&lanes->landed, *counter, arrival.node), wave};
            if (claims)
                intern(&lanes->touched, key, sizeof key);
            else if (interner_find(&lanes->touched, key, sizeof key) != NONE)
                return false;
        }
    }
    return true;
}

/* Pods in other domains can only help: they raise a spread's minimum, and add friends. So a pod
 * that is legal without its wave, and alone in its domains, is legal after any part of that wave.
 */
struct lane_place lanes_add(struct lanes *lanes, uint32_t class, uint32_t node)
{
    const uint32_t id = lane_of(lanes, class);
    const struct arrival arrival = {class, node};
    if (id == NONE)
        return (struct lane_place){NONE, 0};
    struct lane *lane = &lanes->lanes[id];
    if (!order_admits(&lanes->landed, class, node) ||
        !has_domains_to_itself(lanes, arrival, lane->wave, false)) {
        EACH (earlier, lane->arrivals)
            occupancy_add(&lanes->landed, earlier->class, earlier->node, 1);
        lane->arrivals.len = 0;
        lane->wave++;
    }
    has_domains_to_itself(lanes, arrival, lane->wave, true);
    PUSH(lanes->arena, lane->arrivals, arrival);
    return (struct lane_place){id, lane->wave};
}
