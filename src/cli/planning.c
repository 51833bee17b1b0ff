#include "cli/planning.h"

#include <time.h>

#include "cli/inputs.h"
#include "planner/planner.h"
#include "report/plan_text.h"

void planning_init(struct planning *planning)
{
    *planning = (struct planning){.line.arena = &planning->arena,
                                  .resolve = resolve_options_default(),
                                  .policy = policy_default()};
    struct policy *policy = &planning->policy;
    struct unit_prices *prices = &planning->resolve.unit_prices;
    policy->now = time(NULL);
    const struct flag flags[] = {
        {"filename", 'f', FLAG_WORDS, &planning->paths, "PATH",
         "A file, a folder (read with its subfolders), or - for standard input. JSON or YAML, "
         "gzipped or not. May be repeated."},
        {"scale", 0, FLAG_WORDS, &planning->scales, "KIND/NAMESPACE/NAME=N",
         "Plan as if a workload had N replicas. KIND is deploy, sts, rs, rc or job. May be "
         "repeated."},
        {"no-consolidate", 0, FLAG_SWITCH, &planning->no_consolidate, NULL,
         "Only place pending pods: move no pod, and remove no node."},
        {"no-replace", 0, FLAG_SWITCH, &planning->no_replace, NULL,
         "Move running pods only onto nodes that exist."},
        {"no-preempt", 0, FLAG_SWITCH, &planning->no_preempt, NULL, "Let no pod preempt another."},
        {"max-evictions", 0, FLAG_COUNT, &policy->max_evictions, "N",
         "Seek the best saving for at most N evictions."},
        {"eviction-cost", 0, FLAG_PRICE, &policy->eviction_cost, "PRICE",
         "What an eviction must save, an hour. Default 0.001, or $0.73 a month."},
        {"node-fee", 0, FLAG_PRICE, &policy->node_fee, "PRICE",
         "What each node costs an hour besides its price, as for a licence. Default 0."},
        {"preference-cost", 0, FLAG_PRICE, &policy->preference_cost, "PRICE",
         "What a pod's unmet preference is worth, an hour. Default 0: preferences only break "
         "ties."},
        {"strategy", 0, FLAG_CHOICE, &policy->strategy, "pack|spread",
         "Pack existing nodes tightly (the default), or load them evenly and remove none."},
        {"movable-owner", 0, FLAG_WORDS, &planning->movable_owners, "KIND",
         "Also move the pods of this kind of controller, such as Job. May be repeated."},
        {"protect", 0, FLAG_SET, &policy->protect, "emptyDir,hostPath,kube-system",
         "Do not move pods that have these, or are there. Alone, it means all three."},
        {"max-interruption-rate", 0, FLAG_SHARE, &policy->max_interruption_rate, "RATE",
         "Launch no offering of which more than this is lost a month, as 0.1 or 10%."},
        {"infer-pools", 0, FLAG_SWITCH, &planning->resolve.infer_pools, NULL,
         "Treat each node group as a pool, to see what better types would save."},
        {"now", 0, FLAG_TIME, &policy->now, "TIME",
         "Plan as of this time, such as 2026-01-31T09:00:00Z. Default: the present."},
        {"cpu-price", 0, FLAG_PRICE, &prices->cpu, "PRICE",
         "Of a core an hour, on a cloud's node that has no known price. Default 0.032."},
        {"memory-price", 0, FLAG_PRICE, &prices->memory, "PRICE",
         "The same for a GiB. Default 0.004."},
        {"gpu-price", 0, FLAG_PRICE, &prices->gpu, "PRICE", "The same for a GPU. Default 0.5."},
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
    planning->policy.consolidate =
        !planning->no_consolidate && planning->policy.strategy == STRATEGY_PACK;
    planning->policy.preempt = !planning->no_preempt;
    planning->policy.replace = !planning->no_replace;
    planning->policy.movable_owners.at = planning->movable_owners.at;
    planning->policy.movable_owners.len = planning->movable_owners.len;
    if (MAX(planning->policy.eviction_cost, planning->policy.preference_cost) >
        money_of(MAX_EVICTION_COST))
        return error_set(err, "--eviction-cost and --preference-cost must be at most %d",
                         MAX_EVICTION_COST);
    if (planning->policy.max_node_share <= 0)
        return error_set(err, "--max-node-share must be above 0");
    return planning->paths.len ||
           error_set(err,
                     "no input: name a file or folder with -f, or pipe kubectl's output to -f -");
}

/* So that no sum of prices can overflow, even with a node for each pod. */
static bool check_money(const struct planning *planning, struct error *err)
{
    const struct cluster *cluster = &planning->cluster;
    money dearest = 0;
    EACH (type, cluster->types)
        EACH (offering, type->offerings)
            dearest = MAX(dearest, offering->price);
    EACH (node, cluster->nodes)
        dearest = MAX(dearest, node->price);
    const double most = money_units(dearest + planning->policy.node_fee) *
                        (double)(cluster->pods.len + cluster->nodes.len);
    return most <= 2e9 || error_set(err, "the highest price and --node-fee, for each pod and node, "
                                         "come to more than the limit of 2,000,000,000 an hour");
}

bool planning_read(struct planning *planning, struct error *err)
{
    planning->policy.progress = meter_start(&planning->meter);
    const bool ok =
        check_flags(planning, err) &&
        read_inputs(&planning->cluster, planning->paths, planning->policy.progress, err) &&
        cluster_resolve(&planning->cluster, &planning->resolve, err) && check_money(planning, err);
    meter_clear(&planning->meter);
    return ok;
}

void planning_plan(struct planning *planning, bool all_warnings)
{
    struct page errors = page_for(stderr);
    make_plan(&planning->cluster, &planning->policy, &planning->arena, &planning->plan);
    meter_clear(&planning->meter);
    print_warnings(&errors, &planning->plan, all_warnings);
    arena_free(&errors.arena);
}
