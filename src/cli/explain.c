#include "cli/commands.h"
#include "cli/planning.h"
#include "report/plan_text.h"
#include "report/story.h"

static const char usage[] =
    "Usage: stowage explain node/NAME | pod/NAMESPACE/NAME -f PATH... [flags]\n"
    "\n"
    "Makes the plan that \"stowage plan\" would, and tells why a node stays or goes,\n"
    "or why a pod is pending, moves or stays, and what would change that.\n"
    "\n"
    "Examples:\n"
    "  stowage explain node/ip-10-0-1-7 -f cluster.json\n"
    "  stowage explain pod/shop/cart-0 -f cluster.json -f nodepool.yaml\n"
    "\n";

struct subject {
    bool is_node;
    struct str namespace;
    struct str name;
};

static bool parse_subject(word_vec operands, struct subject *subject, struct error *err)
{
    struct str rest = operands.len == 1 ? str_of(operands.at[0]) : STR("");
    const struct str kind = str_cut(&rest, '/');
    subject->is_node = str_among(kind, "node nodes no");
    subject->namespace =
        !subject->is_node && memchr(rest.at, '/', rest.len) ? str_cut(&rest, '/') : STR("default");
    subject->name = rest;
    return (rest.len && (subject->is_node || str_among(kind, "pod pods po"))) ||
           error_set(err, "name one thing to explain: node/NAME or pod/NAMESPACE/NAME");
}

static uint32_t find_subject(const struct cluster *cluster, const struct subject *subject)
{
    const struct object_key key = {
        interner_find(&cluster->symbols, subject->namespace.at, subject->namespace.len),
        interner_find(&cluster->symbols, subject->name.at, subject->name.len)};
    return subject->is_node ? TABLE_ROW(cluster->nodes, key.name) : TABLE_ROW(cluster->pods, key);
}

static bool explain(struct page *out, struct planning *planning, struct error *err)
{
    struct subject subject;
    if (!parse_subject(planning->line.operands, &subject, err) || !planning_read(planning, err))
        return false;
    const uint32_t row = find_subject(&planning->cluster, &subject);
    if (row == NONE)
        return error_set(err, "%.300s is not in the input", planning->line.operands.at[0]);
    planning->policy.explained_pod = subject.is_node ? NONE : row;
    planning_plan(planning, false);
    (subject.is_node ? print_node_story : print_pod_story)(out, &planning->cluster, &planning->plan,
                                                           row);
    return true;
}

enum exit_code command_explain(struct page *out, int argc, char *const *argv)
{
    struct planning planning;
    struct error err;
    planning_init(&planning);
    const bool ok =
        flags_parse(&planning.line, argc, argv, &err) &&
        (flags_help_if_asked(out, &planning.line, usage) || explain(out, &planning, &err));
    planning_free(&planning);
    return ok ? EXIT_DONE : refuse(&err);
}
