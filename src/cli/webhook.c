#include "cli/commands.h"
#include "cli/serving.h"

static const char usage[] =
    "Usage: stowage webhook [flags]\n"
    "\n"
    "Serves the mutating webhook alone. It gives pods the tolerations of dedications,\n"
    "enforces strict ones, and sets schedulerName in the namespaces that are labelled\n"
    "stowage.dev/schedule=true. It taints no node: stowage run does that, and serves\n"
    "the webhook too with --webhook.\n"
    "\n";

enum exit_code command_webhook(struct page *out, int argc, char *const *argv)
{
    struct serving serving;
    struct error err;
    serving_init(&serving);
    serving.options.webhook.is_served = serving.options.webhook.is_all = true;
    dedication_flags_add(&serving.line, &serving.policy_flags);
    const bool ok = flags_parse(&serving.line, argc, argv, &err) &&
                    (flags_help_if_asked(out, &serving.line, usage) ||
                     (serving_complete_flags(&serving, &err) && serving_run(&serving, &err)));
    serving_free(&serving);
    return ok ? EXIT_DONE : refuse(&err);
}
