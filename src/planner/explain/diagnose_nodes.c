#include "planner/explain/diagnose.h"

#include "planner/pack/one_pod.h"
#include "planner/sequence/preempt.h"

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Each distinct reason with its count in front, sorted as strings, as kube-scheduler does. */
static reason_vec count_reasons(struct draft *draft, uint32_t class, uint32_t *nodes)
{
    struct interner seen = {.arena = &draft->scratch};
    struct arena brief = {0};
    id_vec counts = {0};
    reason_vec counted = {0};
    uint32_t id = NONE;
    for (uint32_t node = 0; node < draft->occupancy.nodes.len; node++) {
        reason_vec reasons = {0};
        if (!draft_node(draft, node)->open)
            continue;
        ++*nodes;
        explain_refusal(&draft->occupancy, class, node, &brief, &reasons);
        EACH (reason, reasons) {
            /* Most nodes give the reason of the one before. */
            if (id == NONE || strcmp(seen.keys.at[id].at, *reason) != 0)
                id = intern(&seen, *reason, strlen(*reason));
            if (id >= counts.len)
                PUSH(&draft->scratch, counts, 0);
            counts.at[id]++;
        }
        arena_reset(&brief);
    }
    for (size_t i = 0; i < counts.len; i++)
        PUSH(&draft->scratch, counted,
             arena_format(&draft->scratch, "%u %s", counts.at[i], seen.keys.at[i].at));
    SORT(counted, compare_strings);
    arena_free(&brief);
    return counted;
}

const char *diagnose_nodes(struct draft *draft, uint32_t class, struct arena *arena)
{
    const struct pod_class *pods = draft_class(draft, class);
    const struct arena_point scratch = arena_mark(&draft->scratch);
    struct text list = {.arena = &draft->scratch};
    uint32_t nodes = 0;
    const reason_vec reasons = count_reasons(draft, class, &nodes);
    EACH (reason, reasons) {
        text_separate(&list, ", ");
        text_add(&list, str_of(*reason));
    }
    const char *message = "no nodes available to schedule pods.";
    if (pods->sample->spec->gates.len && pods->blocked)
        message = arena_format(arena, "%s.", pods->blocked);
    else if (nodes || pods->blocked)
        message = arena_format(arena, "0/%u nodes are available: %s.", nodes,
                               pods->blocked ? pods->blocked : text_chars(&list));
    arena_rewind(&draft->scratch, scratch);
    return message;
}

/* Places what it can of the class's gang. Returns a class of which a pod is left over, or NONE. */
static uint32_t try_gang(struct draft *draft, uint32_t gang)
{
    uint32_t left = NONE;
    EACH (class, draft->context->gang_classes[gang]) {
        while (draft->loose[*class] > 0 && place_or_purchase(draft, *class, draft->loose[*class]))
            continue;
        left = draft->loose[*class] > 0 ? *class : left;
    }
    return left;
}

static const char *why_not_preempt(const struct draft *draft, const struct pod_class *class)
{
    const char *bar = preemption_bar(draft->problem, class);
    if (bar)
        return bar;
    return draft->problem->policy->max_evictions < draft->problem->cluster->pods.len
               ? "no victims within --max-evictions would make room"
               : "no victims would make room";
}

const char *diagnose_unplaced(struct draft *draft, uint32_t class, struct arena *arena)
{
    const struct cluster *cluster = draft->problem->cluster;
    const struct pod_class *pods = draft_class(draft, class);
    const size_t mark = draft_mark(draft);
    struct text text = {.arena = arena};
    if (class_awaits_gang(draft, class) && !pods->blocked) {
        const struct gang *gang = &cluster->gangs.at[pods->gang];
        class = try_gang(draft, pods->gang);
        text_format(&text, "PodGroup %s needs %d pod%s to have nodes together, and ",
                    key_format(arena, cluster, gang->key), gang->min_members,
                    plural((size_t)gang->min_members));
        if (gang_is_short(draft, pods->gang))
            text_format(&text, "only %d would. For the next:", draft->gang_members[pods->gang]);
        else
            text_add(&text,
                     STR("room for them came free only as the plan ended: plan again after it."));
        class = gang_is_short(draft, pods->gang) ? class : NONE;
    }
    if (class != NONE) {
        const char *nodes = diagnose_nodes(draft, class, arena),
                   *pools =
                       draft->problem->policy->launch ? diagnose_pools(draft, class, arena) : "";
        text_format(&text, "%s%s%s%s", text.len ? " " : "", nodes, pools[0] ? " " : "", pools);
    }
    if (outranks_any(draft->problem, pods))
        text_format(&text, " Preemption: %s.", why_not_preempt(draft, pods));
    if (pods->awaits_victims)
        text_format(&text, " It is nominated to %s, where its victims are still terminating.",
                    name_of(cluster, pods->sample->nominated_node_name));
    draft_undo(draft, mark);
    return text_chars(&text);
}
