/* Required pod anti-affinity: a pod's own, and that of the pods already there. */
#include "constraints/counters.h"
#include "constraints/rule.h"

extern const struct rule rule_pod_anti_affinity, rule_existing_anti_affinity;

static uint32_t shunned_by(struct problem *problem, const struct affinity_term *term)
{
    return counter_of_matches(problem, (query_list){&term->pods, 1}, term->topology_key,
                              problem->sites.all, 0);
}

static void declare(struct problem *problem, struct pod_class *class)
{
    EACH (term, class->sample->spec->anti_affinity) {
        const uint32_t shunned = shunned_by(problem, term);
        const uint32_t shunners =
            counter_of_holders(problem, PROBLEM_SHARE(problem, *term), term->topology_key, 0);
        problem->counters.at[shunned].shunners = shunners;
        ids_add(&problem->arena, &class->feeds, shunners);
    }
}

static void prepare_own(struct problem *problem, struct pod_class *class)
{
    id_vec shunned = {0};
    EACH (term, class->sample->spec->anti_affinity) {
        const uint32_t counter = shunned_by(problem, term);
        ids_add(&problem->arena, &shunned, counter);
        class->zonal |= !key_is_per_node(term->topology_key);
        if (!class_feeds(class, counter))
            continue;
        class->most_per_node = 1;
        if (!class->is_solitary)
            class->solitary_in = problem->counters.at[counter].domains;
        class->is_solitary = true;
    }
    if (shunned.len)
        class_add_check(problem, class, &rule_pod_anti_affinity, exclusion_new(problem, shunned));
}

static void prepare_existing(struct problem *problem, struct pod_class *class)
{
    id_vec shunners = {0};
    EACH (fed, class->feeds) {
        const struct topology_counter *counter = &problem->counters.at[*fed];
        if (counter->shunners == NONE)
            continue;
        PUSH(&problem->arena, shunners, counter->shunners);
        class->zonal |= !key_is_per_node(counter->key);
    }
    if (shunners.len)
        class_add_check(problem, class, &rule_existing_anti_affinity,
                        exclusion_new(problem, shunners));
}

static const char *own_refusal(const void *data, const struct question *question)
{
    return exclusion_holds(data, question) ? NULL : "node(s) didn't match pod anti-affinity rules";
}

static const char *existing_refusal(const void *data, const struct question *question)
{
    return exclusion_holds(data, question)
               ? NULL
               : "node(s) didn't satisfy existing pods anti-affinity rules";
}

const struct rule rule_pod_anti_affinity = {
    .declare = declare, .prepare = prepare_own, .refusal = own_refusal};

const struct rule rule_existing_anti_affinity = {.prepare = prepare_existing,
                                                 .refusal = existing_refusal};
