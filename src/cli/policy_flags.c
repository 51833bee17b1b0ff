#include "cli/policy_flags.h"

void policy_flags_add(struct command_line *line, struct policy_flags *flags)
{
    struct policy *policy = flags->policy;
    struct unit_prices *prices = &flags->resolve->unit_prices;
    const struct flag all[] = {
        {"no-replace", 0, FLAG_SWITCH, &flags->no_replace, NULL,
         "Move running pods only onto nodes that exist."},
        {"no-preempt", 0, FLAG_SWITCH, &flags->no_preempt, NULL, "Let no pod preempt another."},
        {"eviction-cost", 0, FLAG_PRICE, &policy->eviction_cost, "PRICE",
         "What an eviction must save, an hour. Default 0.001, or $0.73 a month."},
        {"node-fee", 0, FLAG_PRICE, &policy->node_fee, "PRICE",
         "What each node costs an hour besides its price, as for a licence. Default 0."},
        {"preference-cost", 0, FLAG_PRICE, &policy->preference_cost, "PRICE",
         "What a pod's unmet preference is worth, an hour. Default 0: preferences only break "
         "ties."},
        {"strategy", 0, FLAG_CHOICE, &policy->strategy, "pack|spread",
         "Pack existing nodes tightly (the default), or load them evenly and remove none."},
        {"movable-owner", 0, FLAG_WORDS, &flags->movable_owners, "KIND",
         "Also move the pods of this kind of controller, such as Job. May be repeated."},
        {"protect", 0, FLAG_SET, &policy->protect, "emptyDir,hostPath,kube-system",
         "Do not move pods that have these, or are there. Alone, it means all three."},
        {"max-interruption-rate", 0, FLAG_SHARE, &policy->max_interruption_rate, "RATE",
         "Launch no offering of which more than this is lost a month, as 0.1 or 10%."},
        {"cpu-price", 0, FLAG_PRICE, &prices->cpu, "PRICE",
         "Of a core an hour, on a cloud's node that has no known price. Default 0.032."},
        {"memory-price", 0, FLAG_PRICE, &prices->memory, "PRICE",
         "The same for a GiB. Default 0.004."},
        {"gpu-price", 0, FLAG_PRICE, &prices->gpu, "PRICE", "The same for a GPU. Default 0.5."},
        {"spot-discount", 0, FLAG_PERCENT, &flags->resolve->spot_discount, "PERCENT",
         "How far below on-demand the built-in price list puts spot. Default 60."},
        {"effort", 0, FLAG_CHOICE, &policy->effort, "fast|normal|best",
         "How long to search. Default normal; best takes up to ten times as long."},
        {"seed", 0, FLAG_COUNT, &policy->seed, "N",
         "Seeds the search. The same input and seed give the same plan. Default 1."},
        {"no-simd", 0, FLAG_SWITCH, &policy->portable, NULL,
         "Use no AVX2 in the planner. The plan is the same."},

    };
    flags_add(line, all, ARRAY_LEN(all));
}

bool policy_flags_apply(const struct policy_flags *flags, struct error *err)
{
    struct policy *policy = flags->policy;
    policy->preempt = !flags->no_preempt;
    policy->replace = !flags->no_replace;
    policy->movable_owners.at = flags->movable_owners.at;
    policy->movable_owners.len = flags->movable_owners.len;
    return MAX(policy->eviction_cost, policy->preference_cost) <= money_of(MAX_EVICTION_COST) ||
           error_set(err, "--eviction-cost and --preference-cost must be at most %d",
                     MAX_EVICTION_COST);
}

void cluster_flags_add(struct command_line *line, struct kube_choice *choice)
{
    const struct flag all[] = {
        {"kubeconfig", 0, FLAG_WORD, &choice->path, "PATH",
         "Default: the files in KUBECONFIG, then ~/.kube/config, then the pod's service account."},
        {"context", 0, FLAG_WORD, &choice->context, "NAME",
         "Default: the kubeconfig's current context."},
    };
    flags_add(line, all, ARRAY_LEN(all));
}
