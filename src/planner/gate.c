#include "planner/gate.h"

#include "constraints/stock.h"
#include "constraints/verdict.h"
#include "model/volumes/claims.h"

/* Holds pointers to itself: do not copy one. */
struct gate {
    struct problem problem;
    struct occupancy occupancy;
    struct lanes *lanes;
    passage_vec passages;
};

static void gate_open(struct gate *gate, const struct cluster *cluster, const struct policy *policy,
                      passage_vec passages)
{
    problem_init(&gate->problem, cluster, policy);
    occupancy_init(&gate->occupancy, &gate->problem, CHECK_EXACT);
    gate->lanes = lanes_new(&gate->problem.arena, &gate->problem);
    gate->passages = passages;
}

static void gate_close(struct gate *gate)
{
    lanes_free(gate->lanes);
    occupancy_free(&gate->occupancy);
    problem_free(&gate->problem);
}

static enum clearance judge(const struct gate *gate, const struct passage *passage)
{
    const uint32_t id = gate->problem.class_of[passage->pod];
    const struct pod_class *class = &gate->problem.classes.at[id];
    if (admits(&gate->occupancy, id, passage->node))
        return class->sample->storage->open_claims.len ? CLEARANCE_AFTER_VOLUMES : CLEARANCE_GIVEN;
    return bit_test(class->sites, passage->node) && admits_back(&gate->occupancy, id, passage->node)
               ? CLEARANCE_LATER
               : CLEARANCE_REFUSED;
}

static void shift(struct gate *gate, const struct passage *passage, int32_t change)
{
    occupancy_add(&gate->occupancy, gate->problem.class_of[passage->pod], passage->node, change);
}

static uint32_t gang_of(const struct gate *gate, uint32_t passage)
{
    return gate->problem.cluster->pods.at[gate->passages.at[passage].pod].gang;
}

/* Goes round until no more pass. Members of a `barred` gang are judged, and not let through. */
static id_vec let_through(struct gate *gate, const bool *barred, struct arena *arena)
{
    id_vec waiting = {0}, cleared = {0};
    for (uint32_t i = 0; i < gate->passages.len; i++)
        PUSH(&gate->problem.arena, waiting, i);
    for (size_t before = SIZE_MAX; cleared.len != before;) {
        size_t kept = 0;
        before = cleared.len;
        EACH (id, waiting) {
            struct passage *passage = &gate->passages.at[*id];
            passage->clearance = judge(gate, passage);
            if (passage->clearance == CLEARANCE_GIVEN && gang_of(gate, *id) != NONE &&
                barred[gang_of(gate, *id)])
                passage->clearance = CLEARANCE_LATER;
            if (passage->clearance == CLEARANCE_GIVEN) {
                shift(gate, passage, 1);
                PUSH(arena, cleared, *id);
            } else if (passage->clearance == CLEARANCE_LATER) {
                waiting.at[kept++] = *id;
            }
        }
        waiting.len = kept;
    }
    return cleared;
}

static bool bar_short_gangs(struct gate *gate, id_vec cleared, bool *barred)
{
    const struct cluster *cluster = gate->problem.cluster;
    int32_t *members = NEW_ARRAY(&gate->problem.arena, int32_t, cluster->gangs.len);
    bool any = false;
    EACH (id, cleared)
        if (gang_of(gate, *id) != NONE)
            members[gang_of(gate, *id)]++;
    for (size_t g = 0; g < cluster->gangs.len; g++)
        if (members[g] &&
            members[g] + cluster->gangs.at[g].running < cluster->gangs.at[g].min_members)
            any = barred[g] = true;
    return any;
}

static bool has_reserved_volume(const struct cluster *cluster, struct object_key claim)
{
    EACH (volume, cluster->volumes)
        if (volume->claim.name == claim.name && volume->claim.namespace == claim.namespace &&
            volume->is_available)
            return true;
    return false;
}

static bool can_provision(struct gate *gate, const struct claim *claim, uint32_t node)
{
    const struct storage_class *class =
        TABLE_GET(gate->problem.cluster->storage_classes, claim->wants.class);
    return class && class->provisioner != SYM_EMPTY &&
           bit_test(sites_matching(&gate->problem.sites, class->allowed_topologies), node);
}

static void order_volumes(struct gate *gate, struct passage *passage, bool *taken, bool *served,
                          struct arena *arena)
{
    const struct cluster *cluster = gate->problem.cluster;
    const struct pod *pod = &cluster->pods.at[passage->pod];
    EACH (use, pod->claims) {
        const struct str name = claim_name_for(arena, cluster, pod, use);
        const struct object_key key = {pod->key.namespace,
                                       interner_find(&cluster->symbols, name.at, name.len)};
        const uint32_t row = TABLE_ROW(cluster->claims, key);
        if (row == NONE || served[row])
            continue;
        const struct claim *claim = &cluster->claims.at[row];
        served[row] = true;
        if (claim->is_bound || claim->selected_node != SYM_EMPTY ||
            has_reserved_volume(cluster, key))
            continue;
        const uint32_t volume = stock_pick(&gate->problem, claim, passage->node, taken);
        if (volume != NONE)
            taken[volume] = true;
        else if (!can_provision(gate, claim, passage->node))
            passage->clearance = CLEARANCE_REFUSED;
        PUSH(arena, passage->orders,
             (struct volume_order){
                 key, volume == NONE ? SYM_EMPTY
                                     : *(const sym *)cluster->volumes.index.keys.at[volume].at});
    }
}

id_vec gate_binds(const struct cluster *cluster, const struct policy *policy, passage_vec passages,
                  struct arena *arena)
{
    struct gate gate;
    gate_open(&gate, cluster, policy, passages);
    bool *barred = NEW_ARRAY(&gate.problem.arena, bool, cluster->gangs.len),
         *taken = NEW_ARRAY(&gate.problem.arena, bool, cluster->volumes.len),
         *served = NEW_ARRAY(&gate.problem.arena, bool, cluster->claims.len);
    id_vec cleared = let_through(&gate, barred, arena);
    while (bar_short_gangs(&gate, cleared, barred)) {
        EACH (id, cleared)
            shift(&gate, &passages.at[*id], -1);
        cleared = let_through(&gate, barred, arena);
    }
    EACH (id, cleared) {
        struct passage *passage = &passages.at[*id];
        passage->place = lanes_add(gate.lanes, gate.problem.class_of[passage->pod], passage->node);
    }
    EACH (passage, passages) {
        if (passage->clearance != CLEARANCE_AFTER_VOLUMES)
            continue;
        /* The volumes that this round has ordered have used storage up. */
        if (admits_back(&gate.occupancy, gate.problem.class_of[passage->pod], passage->node))
            order_volumes(&gate, passage, taken, served, arena);
        else
            passage->clearance = CLEARANCE_REFUSED;
        if (passage->clearance == CLEARANCE_AFTER_VOLUMES)
            shift(&gate, passage, 1);
    }
    gate_close(&gate);
    return cleared;
}

static void shift_predecessor(struct gate *gate, const struct passage *passage, int32_t change)
{
    if (passage->predecessor != NONE)
        occupancy_add(&gate->occupancy, gate->problem.class_of[passage->predecessor],
                      gate->problem.cluster->pods.at[passage->predecessor].node, change);
}

void gate_moves(const struct cluster *cluster, const struct policy *policy, passage_vec passages)
{
    struct gate gate;
    gate_open(&gate, cluster, policy, passages);
    struct interner busy = {.arena = &gate.problem.arena};
    EACH (passage, passages) {
        const uint32_t lane = lane_of(gate.lanes, gate.problem.class_of[passage->pod]);
        if (passage->under_way) {
            passage->clearance = CLEARANCE_GIVEN;
        } else if (lane != NONE && interner_find(&busy, &lane, sizeof lane) != NONE) {
            passage->clearance = CLEARANCE_LATER;
        } else {
            /* An evicted pod keeps its room while it stops, so it is put back. */
            shift_predecessor(&gate, passage, -1);
            passage->clearance = judge(&gate, passage);
            shift_predecessor(&gate, passage, 1);
        }
        if (passage->clearance != CLEARANCE_GIVEN)
            continue;
        shift(&gate, passage, 1);
        intern(&busy, &lane, sizeof lane);
    }
    gate_close(&gate);
}
