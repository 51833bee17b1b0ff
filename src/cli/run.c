#include <unistd.h>

#include "cli/commands.h"
#include "cli/serving.h"

static const char usage[] =
    "Usage: stowage run [flags]\n"
    "\n"
    "Schedules the pods whose schedulerName is stowage. With --provider it also\n"
    "launches nodes for them, and with --consolidate it keeps the cluster cheap.\n"
    "\n"
    "Examples:\n"
    "  # Only schedule\n"
    "  stowage run\n"
    "\n"
    "  # See what it would do, and write nothing\n"
    "  stowage run --provider karpenter --consolidate --dry-run\n"
    "\n"
    "  # Try the whole loop with no cloud\n"
    "  stowage run --provider simulated --consolidate -f nodepool.yaml\n"
    "\n";

static void add_flags(struct serving *serving, word_vec *shortages)
{
    struct options *options = &serving->options;
    const struct flag flags[] = {
        {"dry-run", 0, FLAG_SWITCH, &options->dry_run, NULL,
         "Log what would be done, and write nothing."},
        {"kube-qps", 0, FLAG_COUNT, &options->kube_qps, "N",
         "The most writes a second; 0 for no limit. Default 200."},
        {"node-start-limit", 0, FLAG_COUNT, &options->node_start_limit, "N",
         "The most pods that may be starting on one node. Default 0: no limit."},
        {"provider", 0, FLAG_CHOICE, &options->provider, PROVIDER_CHOICES,
         "What launches and terminates nodes. Default none."},
        {"sole-autoscaler", 0, FLAG_SWITCH, &options->sole_autoscaler, NULL,
         "Nothing else launches nodes here, so buy for other schedulers' pods too."},
        {"batch-idle", 0, FLAG_DURATION, &options->batch_idle, "TIME",
         "Buy once no new pod has needed a node for this long. Default 1s."},
        {"batch-max", 0, FLAG_DURATION, &options->batch_max, "TIME",
         "Or once the first has waited this long. Default 10s."},
        {"launch-timeout", 0, FLAG_DURATION, &options->launch_timeout, "TIME",
         "Give up a machine whose node is not initialized by then. Default 15m."},
        {"shun-time", 0, FLAG_DURATION, &options->shun_time, "TIME",
         "How long to avoid an offering after a failed launch. Default 3m."},
        {"provider-command", 0, FLAG_WORD, &options->provider_command, "PROGRAM",
         "The program of --provider exec."},
        {"provider-timeout", 0, FLAG_DURATION, &options->provider_timeout, "TIME",
         "How long one call of that program may take. Default 2m."},
        {"simulated-delay", 0, FLAG_DURATION, &options->simulated_delay, "TIME",
         "How long a simulated node takes to appear. Default 2s."},
        {"simulated-shortage", 0, FLAG_WORDS, shortages, "TYPE[/ZONE[/CAPACITY-TYPE]]",
         "Offerings that are sold out, with wildcards: 'm5.*' or '*/us-east-1a'. May be repeated."},
        {"consolidate", 0, FLAG_SWITCH, &options->consolidate, NULL,
         "Move pods and replace nodes to save money; without it only empty nodes go. Needs "
         "--provider."},
        {"quiet-time", 0, FLAG_DURATION, &options->quiet_time, "TIME",
         "Search for savings once no pod or node has come or gone for this long. Default 15s."},
        {"drain-timeout", 0, FLAG_DURATION, &options->drain_timeout, "TIME",
         "Call an action off after this long without progress, and leave its node alone for as "
         "long. Default 5m."},
        {"move-cooldown", 0, FLAG_DURATION, &options->move_cooldown, "TIME",
         "Do not move a pod that replaced an evicted one this recently. Default 15m."},
        {"max-evictions", 0, FLAG_COUNT, &options->policy.max_evictions, "N",
         "The most evictions in one plan."},
        {"leader-elect", 0, FLAG_SWITCH, &options->leader_elect, NULL,
         "Act only while holding the lease. Default true."},
        {"lease-namespace", 0, FLAG_WORD, &options->lease_namespace, "NAME",
         "Where the lease is. Default kube-system."},
        {"lease-duration", 0, FLAG_DURATION, &options->lease_duration, "TIME",
         "How long a silent leader keeps the lease. Default 15s."},
        {"features", 0, FLAG_SWITCH, &options->features, NULL,
         "Apply NodeFeatureRules to the nodes, in place of an nfd-master."},
        {"allow-no-execute", 0, FLAG_SWITCH, &options->allows_no_execute, NULL,
         "Let rules and dedications add NoExecute taints, which evict pods."},
        {"webhook", 0, FLAG_SWITCH, &options->webhook.is_served, NULL,
         "Serve and register the mutating webhook."},
    };
    flags_add(&serving->line, flags, ARRAY_LEN(flags));
    policy_flags_add(&serving->line, &serving->policy_flags);
}

static bool check_provider(const struct options *options, struct error *err)
{
    const char *command = options->provider_command;
    if ((options->consolidate || options->sole_autoscaler) && !options->provider)
        return error_set(err, "--%s needs --provider",
                         options->consolidate ? "consolidate" : "sole-autoscaler");
    if (options->sole_autoscaler && options->provider == PROVIDER_KARPENTER)
        return error_set(err, "--sole-autoscaler cannot be true with --provider karpenter: "
                              "Karpenter buys for other schedulers' pods");
    if ((options->provider == PROVIDER_EXEC) != (command != NULL))
        return error_set(err, "--provider exec and --provider-command go together");
    if (command && strchr(command, '/') && access(command, X_OK) != 0)
        return error_set(err, "--provider-command: %.300s is not a program that can be run",
                         command);
    return true;
}

static bool check(struct serving *serving, struct error *err)
{
    struct options *options = &serving->options;
    if (options->lease_duration < 1 || options->launch_timeout < 1 || options->drain_timeout < 1 ||
        options->provider_timeout <= 0)
        return error_set(err, "--lease-duration, --launch-timeout and --drain-timeout must be at "
                              "least 1s, and --provider-timeout above 0");
    if (!options->scheduler_name[0] || !options->lease_namespace[0])
        return error_set(err, "--scheduler-name and --lease-namespace cannot be empty");
    if (options->consolidate && options->policy.strategy == STRATEGY_SPREAD)
        return error_set(err, "--strategy spread removes no node, so it excludes --consolidate");
    return check_provider(options, err) && policy_flags_apply(&serving->policy_flags, err);
}

static bool run(struct serving *serving, const word_vec *shortages, struct error *err)
{
    if (!serving_complete_flags(serving, err) || !check(serving, err))
        return false;
    serving->options.simulated_shortages.at = shortages->at;
    serving->options.simulated_shortages.len = shortages->len;
    return serving_run(serving, err);
}

enum exit_code command_run(struct page *out, int argc, char *const *argv)
{
    struct serving serving;
    struct error err;
    word_vec shortages = {0};
    serving_init(&serving);
    add_flags(&serving, &shortages);
    const bool ok =
        flags_parse(&serving.line, argc, argv, &err) &&
        (flags_help_if_asked(out, &serving.line, usage) || run(&serving, &shortages, &err));
    serving_free(&serving);
    return ok ? EXIT_DONE : refuse(&err);
}
