#include "cli/commands.h"
#include "cli/planning.h"
#include "report/plan_data.h"
#include "report/plan_text.h"

static const char usage[] =
    "Usage: stowage plan [-f PATH]... [flags]\n"
    "\n"
    "Prints which nodes to launch, where each pending pod goes, and which pods to\n"
    "move so that nodes can be removed or replaced. Changes nothing.\n"
    "\n"
    "Examples:\n"
    "  # Plan the current cluster, by itself or with a pool that it lacks\n"
    "  stowage plan\n"
    "  stowage plan --live -f nodepool.yaml\n"
    "\n"
    "  # Price manifests before any cluster exists\n"
    "  stowage plan -f nodepool.yaml -f deployments/\n"
    "\n"
    "  # What would an EKS, GKE or AKS cluster save, with at most 100 evictions?\n"
    "  stowage plan -f cluster.json --infer-pools --max-evictions 100\n"
    "\n"
    "  # What if the shop had 200 web pods?\n"
    "  stowage plan -f cluster.json --scale deploy/shop/web=200\n"
    "\n";

static bool plan(struct page *out, struct planning *planning, enum output output, struct error *err)
{
    if (planning->line.operands.len)
        return error_set(err, "unexpected argument \"%.200s\": each file needs its own -f",
                         planning->line.operands.at[0]);
    if (!planning_read(planning, err))
        return false;
    planning->policy.proves_bound = true;
    planning_plan(planning, output != OUTPUT_TEXT);
    if (output == OUTPUT_TEXT || output == OUTPUT_WIDE)
        print_plan(out, &planning->cluster, &planning->plan, output == OUTPUT_WIDE);
    else
        write_plan(&(struct writer){.out = out->out,
                                    .format = output == OUTPUT_JSON ? WRITE_JSON : WRITE_YAML},
                   &planning->cluster, &planning->plan);
    return true;
}

enum exit_code command_plan(struct page *out, int argc, char *const *argv)
{
    struct planning planning;
    struct error err;
    enum output output = OUTPUT_TEXT;
    const struct flag flag = {
        "output",       'o',
        FLAG_CHOICE,    &output,
        OUTPUT_CHOICES, "A summary (the default), every step, or the plan as data."};
    planning_init(&planning);
    flags_add(&planning.line, &flag, 1);
    const bool ok =
        flags_parse(&planning.line, argc, argv, &err) &&
        (flags_help_if_asked(out, &planning.line, usage) || plan(out, &planning, output, &err));
    planning_free(&planning);
    return ok ? EXIT_DONE : refuse(&err);
}
