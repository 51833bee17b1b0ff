#include "model/disruption/budgets.h"

#include "model/selector_index.h"

/* What a budget without a status selects. */
struct census {
    int64_t pods;
    int64_t healthy;
    int64_t replicas; /* that the pods' controllers want; a pod of an unknown one counts as one */
    id_vec workloads;
};

static void count_pod(struct arena *scratch, const struct cluster *cluster, const struct pod *pod,
                      struct census *census)
{
    const size_t known = census->workloads.len;
    census->pods++;
    census->healthy += pod_is_ready(pod);
    if (pod->workload == NONE) {
        census->replicas += !pod->terminating;
        return;
    }
    ids_add(scratch, &census->workloads, pod->workload);
    if (census->workloads.len > known)
        census->replicas += cluster->workloads.at[pod->workload].replicas;
}

static void work_out_status(struct disruption_budget *budget, const struct census *census)
{
    const int64_t expected =
        budget->limits_unavailable || budget->amount.is_percent ? census->replicas : census->pods;
    const int64_t amount = portion_of(budget->amount, expected);
    const int64_t desired = budget->limits_unavailable ? MAX(expected - amount, 0) : amount;
    budget->healthy = (int32_t)census->healthy;
    budget->desired = (int32_t)MIN(desired, INT32_MAX);
    budget->allowed = expected ? MAX(budget->healthy - budget->desired, 0) : 0;
}

void budgets_resolve(struct cluster *cluster)
{
    struct arena scratch = {0};
    struct selector_index index = {.arena = &scratch};
    struct census *censuses = NEW_ARRAY(&scratch, struct census, cluster->budgets.len);
    id_vec found = {0};
    for (uint32_t b = 0; b < cluster->budgets.len; b++)
        selector_index_add(&index, cluster->budgets.at[b].key.namespace,
                           cluster->budgets.at[b].selects, b);
    for (size_t p = 0; cluster->budgets.len && p < cluster->pods.len; p++) {
        struct pod *pod = &cluster->pods.at[p];
        size_t kept = 0;
        if (pod->ignored)
            continue;
        selector_index_find(&index, pod, &found);
        EACH (id, found) {
            if (!selector_matches(&cluster->symbols, cluster->budgets.at[*id].selects, pod->labels))
                continue;
            count_pod(&scratch, cluster, pod, &censuses[*id]);
            found.at[kept++] = *id;
        }
        found.len = kept;
        pod->budgets = (__typeof__(pod->budgets))SHARED(cluster, found);
    }
    for (size_t b = 0; b < cluster->budgets.len; b++)
        if (!cluster->budgets.at[b].has_status)
            work_out_status(&cluster->budgets.at[b], &censuses[b]);
    arena_free(&scratch);
}

bool budgets_allow_eviction(const struct cluster *cluster, const struct pod *pod)
{
    if (!pod->budgets.len || pod->terminating || pod->disruption.marks & MARK_NOT_STARTED)
        return true;
    const struct disruption_budget *budget = &cluster->budgets.at[pod->budgets.at[0]];
    const bool goes_free = budget->always_allows_unready ||
                           (budget->desired > 0 && budget->healthy >= budget->desired);
    return pod->budgets.len == 1 &&
           (budget->allowed > 0 || (pod->disruption.marks & MARK_UNREADY && goes_free));
}
