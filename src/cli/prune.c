#include "controller/marking/prune.h"

#include "cli/commands.h"
#include "cli/policy_flags.h"

static const char usage[] =
    "Usage: stowage prune [flags]\n"
    "\n"
    "Takes off what Stowage has put on the cluster: the labels, annotations,\n"
    "resources and taints of feature rules and dedications, its cordons, its holds\n"
    "on Karpenter's nodes, and its webhook. No node is terminated. Stop stowage run\n"
    "and stowage webhook first.\n"
    "\n";

struct tally {
    struct page *out;
    bool dry_run;
    size_t objects;
};

static void print_pruned(void *context, const char *kind, const char *name)
{
    struct tally *tally = context;
    tally->objects++;
    page_line(tally->out, TONE_PLAIN, "%s %s %s", tally->dry_run ? "would prune" : "pruning", kind,
              name);
}

static bool prune(const struct command_line *line, struct kube_choice choice, struct tally *tally,
                  struct error *err)
{
    struct kube_config config;
    if (line->operands.len)
        return error_set(err, "unexpected argument \"%.200s\"", line->operands.at[0]);
    if (!kube_config_load(line->arena, choice, &config, err) ||
        !prune_cluster(&config, tally->dry_run, (struct prune_listener){print_pruned, tally}, err))
        return false;
    if (!tally->objects)
        page_line(tally->out, TONE_PLAIN, "Nothing to prune.");
    return true;
}

enum exit_code command_prune(struct page *out, int argc, char *const *argv)
{
    struct arena arena = {0};
    struct command_line line = {.arena = &arena};
    struct kube_choice choice = {0};
    struct tally tally = {.out = out};
    struct error err;
    cluster_flags_add(&line, &choice);
    flags_add(&line,
              &(struct flag){"dry-run", 0, FLAG_SWITCH, &tally.dry_run, NULL,
                             "Name the objects, and change none."},
              1);
    const bool ok = flags_parse(&line, argc, argv, &err) &&
                    (flags_help_if_asked(out, &line, usage) || prune(&line, choice, &tally, &err));
    arena_free(&arena);
    return ok ? EXIT_DONE : refuse(&err);
}
