#include "constraints/classes.h"

#include "constraints/cards/shared_cards.h"
#include "constraints/devices/compiled.h"
#include "constraints/held_room.h"
#include "constraints/platform.h"
#include "constraints/replica_guards.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
struct class_key {
    const struct pod_spec *spec;
    const void *labels;
    const struct storage_needs *storage;
    const struct device_demand *devices;
    const struct platform *platform;
    const uint32_t *shared_disks;
    const void *cards;
    struct usage size;
    money eviction_cost;
    struct replica_guard guard;
    uint32_t is_exempt;
    uint32_t moves_by_guess;
    sym namespace;
    int32_t priority;
    uint32_t role;
    uint8_t forbids_spot_to_spot;
    uint8_t is_spare;
    uint16_t marks;
    int32_t home_weight; /* of the pool of the node that it runs on */
    uint32_t nominated_node;
    uint32_t gang_traits;
    uint8_t terminating;
    uint8_t is_agent;
    uint8_t never_preempts;
    uint8_t has_owner;
};
#pragma GCC diagnostic pop

struct sorter {
    struct problem *problem;
    struct arena scratch;
    /* Labels that some selector names; a value of NONE where it tests only the key. */
    struct interner read;
    struct interner shared;
    struct interner keys;
    label_vec visible;
    const struct replica_guard *guards; /* by pod */
};

static void note_query(struct sorter *sorter, const struct pod_query *query)
{
    EACH (requirement, query->labels) {
        if (!requirement->values.len)
            intern(&sorter->read, &(struct label){requirement->key, NONE}, sizeof(struct label));
        EACH (value, requirement->values)
            intern(&sorter->read, &(struct label){requirement->key, *value}, sizeof(struct label));
    }
}

static void note_terms(struct sorter *sorter, affinity_term_list terms)
{
    EACH (term, terms)
        note_query(sorter, &term->pods);
}

static void note_selectors(struct sorter *sorter)
{
    const struct cluster *cluster = sorter->problem->cluster;
    const struct pod_spec *last = NULL;
    for (size_t i = 0; i < cluster->pods.len + cluster->daemons.len; i++) {
        const struct pod *pod = i < cluster->pods.len ? &cluster->pods.at[i]
                                                      : &cluster->daemons.at[i - cluster->pods.len];
        if (pod->ignored || pod->spec == last)
            continue;
        last = pod->spec;
        note_terms(sorter, last->affinity);
        note_terms(sorter, last->anti_affinity);
        note_terms(sorter, last->preferred_affinity);
        note_terms(sorter, last->preferred_anti_affinity);
        EACH (spread, last->soft_spreads)
            note_query(sorter, &spread->pods);
        EACH (spread, last->spreads)
            note_query(sorter, &spread->pods);
    }
}

/* The labels as selectors see them, so that a label which none reads splits no class. */
static const void *visible_labels(struct sorter *sorter, label_list labels)
{
    sorter->visible.len = 0;
    EACH (label, labels) {
        const struct label key_only = {label->key, NONE};
        if (interner_find(&sorter->read, label, sizeof *label) != NONE)
            PUSH(&sorter->scratch, sorter->visible, *label);
        else if (interner_find(&sorter->read, &key_only, sizeof key_only) != NONE)
            PUSH(&sorter->scratch, sorter->visible, key_only);
    }
    return intern_copy(&sorter->shared, sorter->visible.at,
                       sorter->visible.len * sizeof(struct label));
}

static void add_class(struct problem *problem, const struct pod *sample, enum role role)
{
    PUSH(&problem->arena, problem->classes,
         (struct pod_class){.sample = sample,
                            .role = role,
                            .gang = sample->gang,
                            .guard = {NONE, NONE},
                            .is_agent = pod_is_node_agent(sample),
                            .eviction_cost = eviction_cost(sample, problem->policy)});
}

static int32_t home_weight(const struct cluster *cluster, const struct pod *pod)
{
    const uint32_t pool = pod->node == NONE ? NONE : cluster->nodes.at[pod->node].pool;
    return pool == NONE ? -1 : cluster->pools.at[pool].weight;
}

static enum role role_of(const struct problem *problem, uint32_t pod)
{
    if (pod_is_pending(&problem->cluster->pods.at[pod]))
        return ROLE_PENDING;
    return problem->protection.movable[pod] ? ROLE_MOVABLE : ROLE_RESIDENT;
}

/* Equal for the pods that run on the same cards of one node, and for all that share none. */
static const void *cards_of(struct sorter *sorter, uint32_t pod)
{
    const uint64_t place[] = {sorter->problem->cards->of_pod[pod],
                              sorter->problem->cluster->pods.at[pod].node};
    return place[0] ? intern_copy(&sorter->shared, place, sizeof place) : NULL;
}

/* Equal for pods that are alike to the rules for gangs. A deadline matters to backfill. */
static uint32_t gang_traits_of(struct sorter *sorter, const struct pod *pod)
{
    const struct cluster *cluster = sorter->problem->cluster;
    const int32_t deadline =
        cluster->gangs.len && pod_is_pending(pod) ? pod_active_deadline(cluster, pod) : 0;
    if (!pod->membership && pod->gang_name == SYM_EMPTY && !deadline)
        return NONE;
    const uintptr_t traits[] = {(uintptr_t)pod->membership, pod->gang_name, pod->gang,
                                pod->subgroup, (uintptr_t)deadline};
    return intern(&sorter->shared, traits, sizeof traits);
}

static uint32_t find_class(struct sorter *sorter, uint32_t index)
{
    struct problem *problem = sorter->problem;
    const struct pod *pod = &problem->cluster->pods.at[index];
    const bool moves = problem->protection.movable[index];
    const struct class_key key = {
        .platform = moves || pod->predecessor ? platform_of(problem, pod) : NULL,
        .shared_disks = pod->shared_disks.at,
        .cards = problem->cards ? cards_of(sorter, index) : NULL,
        .size = problem->active_safeguards & SAFEGUARD_USAGE ? pod->size : (struct usage){0},
        .guard = sorter->guards[index],
        .is_exempt = problem->policy->exempt && problem->policy->exempt[index],
        .moves_by_guess = moves && moves_by_guess(problem, pod),
        .spec = pod->spec,
        .labels = visible_labels(sorter, pod->labels),
        .storage = pod->storage,
        .devices = demand_of_pod(problem, index),
        .namespace = pod->key.namespace,
        .priority = pod->priority,
        .eviction_cost = eviction_cost(pod, problem->policy),
        .role = role_of(problem, index),
        .forbids_spot_to_spot = forbids_spot_to_spot(problem->cluster, pod),
        .is_spare = pod_is_spare(pod),
        .marks = pod->disruption.marks &
                 (MARK_DRAIN_ONLY | MARK_MUST_LEAVE | MARK_SHARES_GPU | MARK_REPLACES_EVICTED),
        .home_weight = home_weight(problem->cluster, pod),
        .nominated_node = pod->nominated_node,
        .gang_traits = gang_traits_of(sorter, pod),
        .never_preempts = pod->never_preempts,
        .has_owner = pod->owner_kind != SYM_EMPTY,
        .terminating = pod->terminating,
        .is_agent = pod_is_node_agent(pod),
    };
    uint32_t id;
    if (intern_new(&sorter->keys, &key, sizeof key, &id)) {
        add_class(problem, pod, key.role);
        LAST(problem->classes).guard = key.guard;
        LAST(problem->classes).devices = key.devices;
        LAST(problem->classes).is_exempt = key.is_exempt;
    }
    return id;
}

struct pod_order {
    int64_t created;
    int32_t priority;
    uint32_t pod;
};

static int compare_priority_and_age(const struct pod_order *a, const struct pod_order *b)
{
    return a->priority != b->priority ? COMPARE(b->priority, a->priority)
                                      : COMPARE(a->created, b->created);
}

static int compare_pod_orders(const void *left, const void *right)
{
    const struct pod_order *a = left, *b = right;
    const int order = compare_priority_and_age(a, b);
    return order ? order : COMPARE(a->pod, b->pod);
}

void classes_build(struct problem *problem)
{
    const struct cluster *cluster = problem->cluster;
    struct sorter sorter = {.problem = problem};
    VEC(struct pod_order) queue = {0};
    sorter.read.arena = sorter.shared.arena = sorter.keys.arena = &sorter.scratch;
    problem->class_of = NEW_ARRAY(&problem->arena, uint32_t, cluster->pods.len);
    problem->rank_of = NEW_ARRAY(&problem->arena, uint32_t, cluster->pods.len);
    note_selectors(&sorter);
    sorter.guards = replica_guards_choose(problem, &sorter.scratch);

    VEC_RESERVE(&sorter.scratch, queue, cluster->pods.len);
    for (uint32_t p = 0; p < cluster->pods.len; p++) {
        const struct pod *pod = &cluster->pods.at[p];
        problem->class_of[p] = pod->ignored ? NONE : find_class(&sorter, p);
        if (!pod->ignored)
            PUSH(&sorter.scratch, queue, (struct pod_order){pod->created, pod->priority, p});
    }
    SORT(queue, compare_pod_orders);
    for (uint32_t i = 0, rank = 0; i < queue.len; i++) {
        const uint32_t pod = queue.at[i].pod;
        rank += i && compare_priority_and_age(&queue.at[i - 1], &queue.at[i]);
        problem->rank_of[pod] = rank;
        PUSH(&problem->arena, problem->classes.at[problem->class_of[pod]].pods, pod);
    }
    for (size_t d = 0; d < cluster->daemons.len; d++) {
        if (cluster->daemons.at[d].ignored)
            continue;
        add_class(problem, &cluster->daemons.at[d], ROLE_DAEMON);
        LAST(problem->classes).devices = demand_of_pod(problem, cluster->pods.len + d);
    }
    arena_free(&sorter.scratch);
}
