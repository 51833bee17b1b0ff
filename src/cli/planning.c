#include "cli/planning.h"

#include "cli/inputs.h"
#include "cli/terminal.h"
#include "planner/planner.h"

void planning_init(struct planning *planning)
{
    *planning = (struct planning){.line.arena = &planning->arena,
                                  .resolve.spot_discount = DEFAULT_SPOT_DISCOUNT,
                                  .policy = policy_default()};
    struct policy *policy = &planning->policy;
    const struct flag flags[] = {
        {"filename", 'f', FLAG_WORDS, &planning->paths, "PATH",
         "A file, a folder (read with its subfolders), or - for standard input. JSON or YAML, "
         "gzipped or not. May be repeated."},
        {"scale", 0, FLAG_WORDS, &planning->scales, "KIND/NAMESPACE/NAME=N",
         "Plan as if a workload had N replicas. KIND is deploy, sts, rs, rc or job. May be "
         "repeated."},
        {"max-node-share", 0, FLAG_PERCENT, &policy->max_node_share, "PERCENT",
         "Give no node more than this share of all pods, for a smaller blast radius."},
        {"spot-discount", 0, FLAG_PERCENT, &planning->resolve.spot_discount, "PERCENT",
         "How far below on-demand the built-in price list puts spot. Default 60."},
        {"effort", 0, FLAG_CHOICE, &policy->effort, "fast|normal|best",
         "How long to search. Default normal; best takes up to ten times as long."},
        {"seed", 0, FLAG_COUNT, &policy->seed, "N",
         "Seeds the search. The same input and seed give the same plan. Default 1."},
        {"no-simd", 0, FLAG_SWITCH, &policy->portable, NULL,
         "Use no AVX2 in the planner. The plan is the same."},
    };
    flags_add(&planning->line, flags, ARRAY_LEN(flags));
    cluster_init(&planning->cluster);
}

void planning_free(struct planning *planning)
{
    cluster_free(&planning->cluster);
    arena_free(&planning->arena);
}

static bool check_flags(struct planning *planning, struct error *err)
{
    struct scale *scales = NEW_ARRAY(&planning->arena, struct scale, planning->scales.len);
    planning->resolve.scales = (scale_list){scales, planning->scales.len};
    for (size_t i = 0; i < planning->scales.len; i++)
        if (!scale_parse(planning->scales.at[i], &scales[i], err))
            return error_prefix(err, "--scale \"%.200s\"", planning->scales.at[i]);
    if (planning->policy.max_node_share <= 0)
        return error_set(err, "--max-node-share must be above 0");
    return planning->paths.len ||
           error_set(err,
                     "no input: name a file or folder with -f, or pipe kubectl's output to -f -");
}

bool planning_run(struct planning *planning, struct error *err)
{
    struct meter meter;
    planning->policy.progress = meter_start(&meter);
    const bool ok =
        check_flags(planning, err) &&
        read_inputs(&planning->cluster, planning->paths, planning->policy.progress, err) &&
        cluster_resolve(&planning->cluster, &planning->resolve, err);
    if (ok)
        make_plan(&planning->cluster, &planning->policy, &planning->arena, &planning->plan);
    meter_clear(&meter);
    planning->policy.progress = (struct progress){0};
    return ok;
}
