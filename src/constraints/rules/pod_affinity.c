/* Required pod affinity. A friend is a pod that matches all of the terms at once. */
#include "constraints/counters.h"
#include "constraints/rule.h"

extern const struct rule rule_pod_affinity;

struct term_counters {
    uint32_t friends;
    uint32_t seekers;
    uint32_t arrivals; /* of the seekers that this check has let in */
};

struct affinity_check {
    LIST(struct term_counters) terms;
    uint64_t is_own_friend;
};

static const struct affinity_check *make_check(struct problem *problem,
                                               const struct pod_class *class)
{
    const affinity_term_list terms = class->sample->spec->affinity;
    VEC(struct pod_query) queries = {0};
    VEC(struct term_counters) counters = {0};
    bool is_own_friend = true;
    EACH (term, terms) {
        PUSH(&problem->arena, queries, term->pods);
        is_own_friend &= query_matches(problem->cluster, &term->pods, class->sample);
    }
    const struct affinity_check identity = {{(const void *)terms.at, terms.len}, is_own_friend};
    EACH (term, terms) {
        struct term_counters pair;
        pair.friends = counter_of_matches(problem, (query_list){queries.at, queries.len},
                                          term->topology_key, problem->sites.all, COUNTER_SOUGHT);
        pair.arrivals = counter_of_holders(problem, PROBLEM_SHARE(problem, identity),
                                           term->topology_key, COUNTER_ARRIVALS);
        pair.seekers =
            counter_of_holders(problem, PROBLEM_SHARE(problem, identity), term->topology_key, 0);
        PUSH(&problem->arena, counters, pair);
    }
    const struct affinity_check check = {SHARED(problem, counters), is_own_friend};
    return PROBLEM_SHARE(problem, check);
}

static void declare(struct problem *problem, struct pod_class *class)
{
    if (!class->sample->spec->affinity.len || class->sample->terminating ||
        (class->is_agent && !class_is_placeable(class)))
        return;
    const struct affinity_check *check = make_check(problem, class);
    EACH (term, check->terms) {
        ids_add(&problem->arena, &class->feeds, term->seekers);
        ids_add(&problem->arena, &class->feeds, term->arrivals);
        counter_add_guard(problem, term->friends, (struct check){&rule_pod_affinity, check});
        counter_add_guard(problem, term->arrivals, (struct check){&rule_pod_affinity, check});
    }
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    EACH (counter, class->feeds)
        class->is_sought |= (problem->counters.at[*counter].flags & COUNTER_SOUGHT) != 0;
    if (!class->sample->spec->affinity.len)
        return;
    const struct affinity_check *check = make_check(problem, class);
    class_add_check(problem, class, &rule_pod_affinity, check);
    EACH (term, check->terms) {
        const sym key = problem->counters.at[term->friends].key;
        class->sites = sites_without_unlabelled_offers(&problem->sites, class->sites, key);
        class->zonal |= !key_is_per_node(key);
        ids_add(&problem->arena, &class->seeks, term->friends);
    }
}

static const char *refusal(const void *data, const struct question *question)
{
    static const char reason[] = "node(s) didn't match pod affinity rules";
    const struct affinity_check *check = data;
    const struct occupancy *occupancy = question->occupancy;
    bool beside_friends = true, any_friend = false;
    EACH (term, check->terms) {
        if (occupancy_domain(occupancy, term->friends, question->node) == NONE)
            return reason;
        beside_friends &= occupancy_count(occupancy, term->friends, question->node) > 0;
        any_friend |= occupancy->counts[term->friends].domains > 0;
    }
    /* The first of a group that seeks its own kind may go anywhere. */
    return beside_friends || (!any_friend && check->is_own_friend) ? NULL : reason;
}

static bool is_settled_in(const struct affinity_check *check, const struct term_counters *term,
                          const struct occupancy *occupancy, uint32_t domain)
{
    const struct counts *friends = &occupancy->counts[term->friends];
    const int32_t here = counts_get(friends, domain),
                  arrivals = counts_get(&occupancy->counts[term->arrivals], domain);
    /* Kubernetes would let a running pod lose its last friend, but its author would mind. */
    if (!here && counts_get(&occupancy->counts[term->seekers], domain) &&
        counts_get(&occupancy->first_counts[term->friends], domain))
        return false;
    if (!arrivals || (check->is_own_friend && friends->domains == 1))
        return true;
    return here > (check->is_own_friend ? arrivals : 0);
}

static bool settled(const void *data, const struct occupancy *occupancy)
{
    const struct affinity_check *check = data;
    EACH (term, check->terms) {
        if (key_is_per_node(occupancy->problem->counters.at[term->friends].key) &&
            few_domains_changed(occupancy, term->friends)) {
            EACH (node, occupancy->changed)
                if (!is_settled_in(check, term, occupancy,
                                   occupancy_domain(occupancy, term->friends, *node)))
                    return false;
            continue;
        }
        EACH (cell, occupancy->counts[term->seekers])
            if (cell->count && !is_settled_in(check, term, occupancy, cell->domain))
                return false;
    }
    return true;
}

const struct rule rule_pod_affinity = {
    .declare = declare, .prepare = prepare, .refusal = refusal, .settled = settled};
