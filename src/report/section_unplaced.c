#include "model/replicas.h"
#include "report/sections.h"

enum {
    MOST_GROUPS = 3,
    LONGEST_MESSAGE = 400,
};

struct unplaced_group {
    const char *title;
    const char *message;
    uint64_t pods;
    size_t order;
};

static int compare_groups(const void *left, const void *right)
{
    const struct unplaced_group *a = left, *b = right;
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

void print_unplaced(const struct text_view *view)
{
    struct arena *arena = view->arena;
    struct interner seen = {.arena = arena};
    VEC(struct unplaced_group) groups = {0};
    uint64_t hidden = view->plan->unplaced.len;
    EACH (unplaced, view->plan->unplaced) {
        const char *title = workload_title(view, &view->cluster->pods.at[unplaced->pod]);
        const struct str key = str_of(arena_format(arena, "%s\n%s", title, unplaced->message));
        uint32_t id;
        if (intern_new(&seen, key.at, key.len, &id))
            PUSH(arena, groups, (struct unplaced_group){title, unplaced->message, 0, id});
        groups.at[id].pods++;
    }
    SORT(groups, compare_groups);
    const size_t shown = MIN(groups.len, view->wide ? groups.len : MOST_GROUPS);
    if (shown)
        page_blank(view->page);
    for (size_t i = 0; i < shown; i++) {
        page_line(view->page, TONE_BAD, "Unplaced: %s of %s",
                  format_many(arena, groups.at[i].pods, "pod"), groups.at[i].title);
        page_wrap(view->page, TONE_PLAIN, 2, shortened(view, groups.at[i].message));
        hidden -= groups.at[i].pods;
    }
    if (hidden)
        page_line(view->page, TONE_BAD, "Unplaced: %s more, which -o wide lists",
                  format_count(arena, hidden));
}
