#include "planner/diagnose.h"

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
    for (uint32_t node = 0; node < draft->occupancy.nodes.len; node++) {
        reason_vec reasons = {0};
        if (!draft_node(draft, node)->open)
            continue;
        ++*nodes;
        explain_refusal(&draft->occupancy, class, node, &brief, &reasons);
        EACH (reason, reasons) {
            uint32_t id;
            if (intern_new(&seen, *reason, strlen(*reason), &id))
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
