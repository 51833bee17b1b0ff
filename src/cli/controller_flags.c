#include "cli/controller_flags.h"

void controller_flags_add(struct command_line *line, struct options *options,
                          struct policy_flags *policy_flags)
{
    const struct flag favour = {"favour",       0,          FLAG_CHOICE, &options->favour,
                                FAVOUR_CHOICES, FAVOUR_HELP};
    flags_add(line, &favour, 1);
    controller_flags_add_except_favour(line, options, policy_flags);
}

void controller_flags_add_except_favour(struct command_line *line, struct options *options,
                                        struct policy_flags *policy_flags)
{
    const struct flag flags[] = {
        {"kube-qps", 0, FLAG_COUNT, &options->kube_qps, "N",
         "The most writes a second; 0 for no limit. Default 200."},
        {"node-start-limit", 0, FLAG_COUNT, &options->node_start_limit, "N",
         "The most pods that may be starting on one node. Default 0: no limit."},
        {"batch-idle", 0, FLAG_DURATION, &options->batch_idle, "TIME",
         "Buy once no new pod has needed a node for this long. Default 1s."},
        {"batch-max", 0, FLAG_DURATION, &options->batch_max, "TIME",
         "Or once the first has waited this long. Default 10s."},
        {"launch-timeout", 0, FLAG_DURATION, &options->launch_timeout, "TIME",
         "Give up a machine whose node is not initialized by then. Default 15m."},
        {"shun-time", 0, FLAG_DURATION, &options->shun_time, "TIME",
         "How long to avoid an offering after a failed launch. Default 3m."},
        {"quiet-time", 0, FLAG_DURATION, &options->quiet_time, "TIME",
         "Without churn, search for savings once no pod or node has come or gone for this long. A "
         "new node is not drained in its first 16 such times, or 2 if it is another autoscaler's "
         "and there is churn. Default 15s."},
        {"drain-timeout", 0, FLAG_DURATION, &options->drain_timeout, "TIME",
         "Call an action off after this long without progress, and leave its node alone for as "
         "long. Default 5m."},
        {"move-cooldown", 0, FLAG_DURATION, &options->move_cooldown, "TIME",
         "Do not move a pod that replaced an evicted one this recently. Default 2m."},
        {"max-evictions", 0, FLAG_COUNT, &options->policy.max_evictions, "N",
         "The most evictions in one plan."},
        {"allow-no-execute", 0, FLAG_SWITCH, &options->allows_no_execute, NULL,
         "Let rules and dedications add NoExecute taints, which evict pods."},
    };
    flags_add(line, flags, ARRAY_LEN(flags));
    policy_flags_add(line, policy_flags);
}

bool controller_flags_apply(const struct options *options, const struct policy_flags *policy_flags,
                            struct error *err)
{
    if (options->launch_timeout < 1 || options->drain_timeout < 1)
        return error_set(err, "--launch-timeout and --drain-timeout must be at least 1s");
    if (options->consolidate && options->policy.strategy == STRATEGY_SPREAD)
        return error_set(err, "--strategy spread removes no node, so it excludes --consolidate");
    return policy_flags_apply(policy_flags, err);
}
