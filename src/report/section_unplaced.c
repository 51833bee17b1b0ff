#include "model/replicas.h"
#include "report/sections.h"

enum {
    MOST_GROUPS = 3,
    LONGEST_MESSAGE = 400,
};

struct pod_group {
    const char *title;
    const char *message;
    uint64_t pods;
    size_t order;
};

static int compare_groups(const void *left, const void *right)
{
    const struct pod_group *a = left, *b = right;
    return a->pods != b->pods ? COMPARE(b->pods, a->pods) : COMPARE(a->order, b->order);
}

const char *workload_title(const struct text_view *view, const struct pod *pod)
{
    sym kind;
    const struct str name = pod_workload_name(view->cluster, pod, &kind);
    return arena_format(view->arena, "%s %s/%.*s",
                        kind == SYM_EMPTY ? "Pod" : name_of(view->cluster, kind),
                        name_of(view->cluster, pod->key.namespace), STR_ARG(name));
}

static const char *shortened(const struct text_view *view, const char *message)
{
    const char *space = view->wide || strlen(message) <= LONGEST_MESSAGE
                            ? NULL
                            : memrchr(message, ' ', LONGEST_MESSAGE);
    return space ? arena_format(view->arena, "%.*s ...", (int)(space - message), message) : message;
}

/* Pods by workload and message. */
struct grouping {
    struct interner seen;
    VEC(struct pod_group) groups;
};

static void group_pod(const struct text_view *view, struct grouping *grouping, uint32_t pod,
                      const char *message)
{
    const char *title = workload_title(view, &view->cluster->pods.at[pod]);
    const struct str key = str_of(arena_format(view->arena, "%s\n%s", title, message));
    const uint32_t id = intern(&grouping->seen, key.at, key.len);
    if (id >= grouping->groups.len)
        PUSH(view->arena, grouping->groups, (struct pod_group){title, message, 0, id});
    grouping->groups.at[id].pods++;
}

/* Sorts the groups, largest first, and returns how many to show. */
static size_t begin_groups(const struct text_view *view, struct grouping *grouping, size_t most)
{
    SORT(grouping->groups, compare_groups);
    if (grouping->groups.len)
        page_blank(view->page);
    return view->wide ? grouping->groups.len : MIN(grouping->groups.len, most);
}

void print_unplaced(const struct text_view *view)
{
    struct grouping grouping = {.seen.arena = view->arena};
    uint64_t hidden = view->plan->unplaced.len;
    EACH (unplaced, view->plan->unplaced)
        group_pod(view, &grouping, unplaced->pod, unplaced->message);
    for (size_t i = 0, shown = begin_groups(view, &grouping, MOST_GROUPS); i < shown; i++) {
        const struct pod_group *group = &grouping.groups.at[i];
        page_line(view->page, TONE_BAD, "Unplaced: %s of %s",
                  format_many(view->arena, group->pods, "pod"), group->title);
        page_wrap(view->page, TONE_PLAIN, 2, shortened(view, group->message));
        hidden -= group->pods;
    }
    if (hidden)
        page_line(view->page, TONE_BAD, "Unplaced: %s more, which -o wide lists",
                  format_count(view->arena, hidden));
}

void print_unmet(const struct text_view *view)
{
    struct grouping grouping = {.seen.arena = view->arena};
    uint64_t hidden = view->plan->unmet.len;
    EACH (unmet, view->plan->unmet)
        group_pod(view, &grouping, unmet->pod, unmet->preference);
    for (size_t i = 0, shown = begin_groups(view, &grouping, MOST_GROUPS - 1); i < shown; i++) {
        const struct pod_group *group = &grouping.groups.at[i];
        page_wrap(view->page, TONE_PLAIN, 0,
                  arena_format(view->arena, "Unmet for %s of %s: %s",
                               format_many(view->arena, group->pods, "pod"), group->title,
                               group->message));
        hidden -= group->pods;
    }
    if (hidden)
        page_line(view->page, TONE_PLAIN, "Unmet: %s more, which -o wide lists",
                  format_count(view->arena, hidden));
}
