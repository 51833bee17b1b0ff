#include "planner/sequence/casting.h"

#include <stdlib.h>

struct caster {
    const struct draft *replay;
    const struct problem *problem;
    struct arena arena;
    uint32_t *owner_of;     /* by pod */
    struct counts *on_node; /* by owner */
    bool *is_cast;          /* by pod */
    ranked_vec *queues;     /* by pending class: the pods that get a node and are not yet cast */
};

static void number_owners(struct caster *caster)
{
    const struct cluster *cluster = caster->problem->cluster;
    struct interner owners = {.arena = &caster->arena};
    caster->owner_of = NEW_ARRAY(&caster->arena, uint32_t, cluster->pods.len);
    for (size_t p = 0; p < cluster->pods.len; p++) {
        const struct workload_key key = pod_owner_key(cluster, &cluster->pods.at[p]);
        caster->owner_of[p] = intern(&owners, &key, sizeof key);
    }
    caster->on_node = NEW_ARRAY(&caster->arena, struct counts, owners.keys.len);
    for (size_t p = 0; p < cluster->pods.len; p++)
        if (!cluster->pods.at[p].ignored && cluster->pods.at[p].node != NONE)
            counts_add(&caster->arena, &caster->on_node[caster->owner_of[p]],
                       cluster->pods.at[p].node, 1);
}

/* Each owner's pods are spaced evenly along the queue, so that any stretch of it is a mix. */
static ranked_vec form_queue(struct caster *caster, uint32_t class)
{
    const id_vec pods = {caster->problem->classes.at[class].pods.at,
                         (size_t)caster->replay->placed[class], 0};
    struct counts total = {0}, seen = {0};
    ranked_vec queue = {0};
    EACH (pod, pods)
        counts_add(&caster->arena, &total, caster->owner_of[*pod], 1);
    EACH (pod, pods) {
        const uint32_t owner = caster->owner_of[*pod];
        PUSH(&caster->arena, queue,
             (struct ranked){(counts_get(&seen, owner) + 0.5) / counts_get(&total, owner), *pod});
        counts_add(&caster->arena, &seen, owner, 1);
    }
    SORT(queue, ranked_compare);
    return queue;
}

static int32_t siblings_on(const struct caster *caster, uint32_t pod, uint32_t node)
{
    return counts_get(&caster->on_node[caster->owner_of[pod]], node);
}

static uint32_t cast_bind(struct caster *caster, const struct deed *deed)
{
    enum {
        WINDOW = 16
    };
    ranked_vec *queue = &caster->queues[deed->subject];
    size_t best = 0;
    if (!queue->at)
        *queue = form_queue(caster, deed->subject);
    if (!queue->at)
        abort(); /* a class that is bound has pods */
    for (size_t i = 1; i < MIN(queue->len, WINDOW); i++)
        if (siblings_on(caster, queue->at[i].id, deed->node) <
            siblings_on(caster, queue->at[best].id, deed->node))
            best = i;
    const uint32_t pod = queue->at[best].id;
    memmove(queue->at + 1, queue->at, best * sizeof *queue->at);
    queue->at++;
    queue->len--;
    return pod;
}

static uint32_t cast_move(struct caster *caster, const struct deed *deed)
{
    uint32_t best = NONE;
    EACH (pod, caster->problem->protection.nodes[deed->from].pods)
        if (caster->problem->class_of[*pod] == deed->subject && !caster->is_cast[*pod] &&
            (best == NONE ||
             siblings_on(caster, *pod, deed->node) < siblings_on(caster, best, deed->node)))
            best = *pod;
    counts_add(&caster->arena, &caster->on_node[caster->owner_of[best]], deed->from, -1);
    return best;
}

void cast_pods(struct draft *replay, batch_vec batches)
{
    struct caster caster = {.replay = replay, .problem = replay->problem};
    caster.is_cast = NEW_ARRAY(&caster.arena, bool, replay->problem->cluster->pods.len);
    caster.queues = NEW_ARRAY(&caster.arena, ranked_vec, replay->problem->classes.len);
    number_owners(&caster);
    EACH (batch, batches)
        EACH (deed, batch->deeds)
            if (deed->pod != NONE)
                caster.is_cast[deed->pod] = true;
    EACH (batch, batches) {
        EACH (deed, batch->deeds) {
            if (deed->pod != NONE || (deed->op != DEED_BIND && deed->op != DEED_MOVE))
                continue;
            deed->pod = deed->op == DEED_BIND ? cast_bind(&caster, deed) : cast_move(&caster, deed);
            caster.is_cast[deed->pod] = true;
            counts_add(&caster.arena, &caster.on_node[caster.owner_of[deed->pod]], deed->node, 1);
        }
    }
    arena_free(&caster.arena);
}
