#include "cli/commands.h"
#include "cli/planning.h"
#include "report/plan_data.h"
#include "report/plan_text.h"

static const char usage[] =
    "Usage: stowage plan -f PATH... [flags]\n"
    "\n"
    "Prints which nodes to launch and where each pending pod goes. Changes nothing.\n"
    "\n"
    "Examples:\n"
    "  # Plan a running cluster\n"
    "  kubectl get nodes,pods,ds,pdb,pv,pvc,sc,csinodes,ns,pc -A -o json |\n"
    "      stowage plan -f - -f nodepool.yaml\n"
    "\n"
    "  # Price manifests before any cluster exists\n"
    "  stowage plan -f nodepool.yaml -f deployments/\n"
    "\n"
    "  # What if the shop had 200 web pods?\n"
    "  stowage plan -f cluster.json --scale deploy/shop/web=200\n"
    "\n";

static void print(struct page *out, const struct planning *planning, enum output output)
{
    struct page errors = page_for(stderr);
    print_warnings(&errors, &planning->plan, output != OUTPUT_TEXT);
    arena_free(&errors.arena);
    if (output == OUTPUT_TEXT || output == OUTPUT_WIDE)
        print_plan(out, &planning->cluster, &planning->plan, output == OUTPUT_WIDE);
    else
        write_plan(&(struct writer){.out = out->out,
                                    .format = output == OUTPUT_JSON ? WRITE_JSON : WRITE_YAML},
                   &planning->cluster, &planning->plan);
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
    bool ok = flags_parse(&planning.line, argc, argv, &err);
    if (ok && planning.line.wants_help) {
        fputs(usage, out->out);
        flags_print_help(out, &planning.line);
    } else if (ok && planning.line.operands.len) {
        ok = error_set(&err, "unexpected argument \"%.200s\": each file needs its own -f",
                       planning.line.operands.at[0]);
    } else if (ok) {
        ok = planning_run(&planning, &err);
        if (ok)
            print(out, &planning, output);
    }
    planning_free(&planning);
    return ok ? EXIT_DONE : refuse(&err);
}
