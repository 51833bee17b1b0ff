#include <unistd.h>

#include "cli/commands.h"
#include "cli/flag_file.h"
#include "cli/inputs.h"
#include "cli/policy_flags.h"
#include "controller/controller.h"
#include "doc/json_text.h"
#include "model/load.h"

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

struct request {
    struct arena arena;
    struct command_line line;
    struct options options;
    struct policy_flags policy_flags;
    struct kube_choice choice;
    struct log log;
    const char *config_path;
    word_vec paths;
    word_vec shortages;
    word_vec given;
    struct cluster trial; /* takes the files' objects, only to check them */
};

static void add_flags(struct request *request)
{
    struct options *options = &request->options;
    const struct flag flags[] = {
        {"config", 0, FLAG_WORD, &request->config_path, "PATH",
         "A YAML file of flags, such as \"provider: karpenter\". The command line overrides it."},
        {"filename", 'f', FLAG_WORDS, &request->paths, "PATH",
         "NodePools and InstanceTypes, besides the cluster's or in place of those of the same "
         "name. May be repeated."},
        {"dry-run", 0, FLAG_SWITCH, &options->dry_run, NULL,
         "Log what would be done, and write nothing."},
        {"scheduler-name", 0, FLAG_WORD, &options->scheduler_name, "NAME",
         "Schedule the pods that name this. It names the lease too. Default stowage."},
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
        {"simulated-shortage", 0, FLAG_WORDS, &request->shortages, "TYPE[/ZONE[/CAPACITY-TYPE]]",
         "Offerings that are sold out, with wildcards: 'm5.*' or '*/us-east-1a'. May be repeated."},
        {"consolidate", 0, FLAG_SWITCH, &options->consolidate, NULL,
         "Move pods and remove or replace nodes to save money. Needs --provider."},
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
        {"listen", 0, FLAG_WORD, &options->listen, "HOST:PORT",
         "Where to serve /healthz, /readyz and /metrics; empty for nowhere. Default "
         "127.0.0.1:9770."},
        {"log-level", 0, FLAG_CHOICE, &request->log.least, "debug|info|warn|error",
         "Default info; debug logs each pod."},
        {"log-format", 0, FLAG_CHOICE, &request->log.format, "text|json",
         "Default text, as key=value."},
    };
    cluster_flags_add(&request->line, &request->choice);
    flags_add(&request->line, flags, ARRAY_LEN(flags));
    policy_flags_add(&request->line, &request->policy_flags);
}

static bool accept_given(void *context, const struct document *document, struct error *err)
{
    struct request *request = context;
    const bool is_pool = str_is(document->kind, "NodePool");
    struct text json = {.arena = &request->arena};
    const size_t skipped = request->trial.skipped.len;
    if (!is_pool && !str_is(document->kind, "InstanceType")) {
        LOG(&request->log, LOG_WARN,
            "-f takes only NodePools and InstanceTypes, so an object is skipped", "kind",
            str_chars(&request->arena, document->kind), "name",
            str_chars(&request->arena, str_at(document->root, "metadata.name")));
        return true;
    }
    if (is_pool && request->options.provider == PROVIDER_KARPENTER)
        return error_set(
            err, "Karpenter launches only for a NodePool that is in the cluster: apply it there");
    if (!cluster_add(&request->trial, &request->arena, document, err))
        return false;
    if (request->trial.skipped.len > skipped)
        return error_set(err, "%.*s: apiVersion %.*s is not understood", STR_BRIEF(document->kind),
                         STR_BRIEF(document->api_version));
    const struct value *metadata = value_get(document->root, "metadata");
    json_add(
        &json,
        "{'apiVersion':%s,'kind':%s,'metadata':{'name':%p,'labels':%p,'annotations':%p},'spec':%p}",
        str_chars(&request->arena, document->api_version), is_pool ? "NodePool" : "InstanceType",
        value_get(metadata, "name"), value_get(metadata, "labels"),
        value_get(metadata, "annotations"), value_get(document->root, "spec"));
    PUSH(&request->arena, request->given, text_chars(&json));
    return true;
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

static bool check(struct request *request, struct error *err)
{
    struct options *options = &request->options;
    if (request->line.operands.len)
        return error_set(err, "unexpected argument \"%.200s\"", request->line.operands.at[0]);
    if (options->lease_duration < 1 || options->launch_timeout < 1 || options->drain_timeout < 1 ||
        options->provider_timeout <= 0)
        return error_set(err, "--lease-duration, --launch-timeout and --drain-timeout must be at "
                              "least 1s, and --provider-timeout above 0");
    if (!options->scheduler_name[0] || !options->lease_namespace[0])
        return error_set(err, "--scheduler-name and --lease-namespace cannot be empty");
    if (options->consolidate && options->policy.strategy == STRATEGY_SPREAD)
        return error_set(err, "--strategy spread removes no node, so it excludes --consolidate");
    return check_provider(options, err) && policy_flags_apply(&request->policy_flags, err);
}

static bool run(struct request *request, struct error *err)
{
    struct options *options = &request->options;
    struct kube_config config;
    if ((request->config_path && !flag_file_apply(&request->line, request->config_path, err)) ||
        !check(request, err) ||
        (request->paths.len &&
         !read_paths(request->paths, (struct document_sink){accept_given, request}, err)) ||
        !kube_config_load(&request->arena, request->choice, &config, err))
        return false;
    options->given.at = request->given.at;
    options->given.len = request->given.len;
    options->simulated_shortages.at = request->shortages.at;
    options->simulated_shortages.len = request->shortages.len;
    return controller_run(options, &config, &request->log, err);
}

enum exit_code command_run(struct page *out, int argc, char *const *argv)
{
    struct request request = {
        .line.arena = &request.arena,
        .options = options_default(),
        .log = {stderr, LOG_AS_TEXT, LOG_INFO},
        .policy_flags = {&request.options.policy, &request.options.resolve, .no_replace = false}};
    struct error err;
    cluster_init(&request.trial);
    add_flags(&request);
    const bool ok = flags_parse(&request.line, argc, argv, &err) &&
                    (flags_help_if_asked(out, &request.line, usage) || run(&request, &err));
    cluster_free(&request.trial);
    arena_free(&request.arena);
    return ok ? EXIT_DONE : refuse(&err);
}
