#include "controller/controller.h"

#include <malloc.h>
#include <unistd.h>

#include "controller/leader.h"
#include "controller/status_server.h"
#include "controller/webhook/webhook.h"
#include "kube/lease.h"
#include "os/clock.h"
#include "os/random.h"
#include "os/signals.h"

/* In seconds. */
#define PUBLISH_INTERVAL 0.1
#define WIND_DOWN_TIME 5.0
#define RELEASE_TIME 2.0

#define WEBHOOK_UNREADY "the webhook is not registered yet"

struct replica {
    const struct options *options;
    const struct kube_config *config;
    const struct log *log;
    struct status_server *server;
    struct webhook *webhook;
    struct metrics metrics;
    int signals;
    const char *identity;
    double published_at;
    struct arena scratch;
};

/* One try for the lease, and the time for which it is then held. */
struct term {
    struct client *client;
    struct lease lease;
    struct leader *leader;
};

static bool elects(const struct options *options)
{
    return options->leader_elect && !options->dry_run;
}

static void publish(struct replica *replica, const struct term *term)
{
    const double now = clock_seconds();
    if (!replica->server)
        return;
    if (now < replica->published_at + PUBLISH_INTERVAL) {
        client_wake_at(term->client, replica->published_at + 3 * PUBLISH_INTERVAL);
        return;
    }
    const char *why = term->leader ? leader_why_unready(term->leader, &replica->scratch)
                      : term->lease.has_contact ? NULL
                                                : "cannot reach the lease";
    if (!why && replica->webhook && !webhook_is_ready(replica->webhook))
        why = WEBHOOK_UNREADY;
    replica->published_at = now;
    replica->metrics.gauges[GAUGE_LEADER] = term->leader != NULL;
    status_server_update(replica->server, why,
                         metrics_format(&replica->scratch, &replica->metrics));
    arena_reset(&replica->scratch);
}

/* Tells whether the replica may act. Once it may not, the client sends nothing more. */
static bool keep_lease(const struct replica *replica, struct term *term)
{
    if (!elects(replica->options))
        return true;
    lease_tick(&term->lease);
    if (lease_is_held(&term->lease))
        client_set_deadline(term->client, term->lease.held_until);
    return lease_is_held(&term->lease);
}

static void step_down_in_order(struct replica *replica, struct term *term)
{
    double deadline = clock_seconds() + WIND_DOWN_TIME;
    while (keep_lease(replica, term) && !leader_wind_down(term->leader) &&
           clock_seconds() < deadline) {
        client_wake_at(term->client, clock_seconds() + 0.05);
        client_poll(term->client);
    }
    /* With a write still open, the lease is left to run out. */
    if (!elects(replica->options) || client_backlog(term->client, URGENCY_NORMAL))
        return;
    deadline = clock_seconds() + RELEASE_TIME;
    for (bool has_asked = false; clock_seconds() < deadline && lease_is_held(&term->lease) &&
                                 (term->lease.is_waiting || !has_asked);) {
        if (!term->lease.is_waiting) {
            lease_release(&term->lease);
            has_asked = true;
        }
        client_poll(term->client);
    }
}

static bool serve_term(struct replica *replica, struct error *err)
{
    bool ok = true;
    const struct options *options = replica->options;
    struct term term = {
        .client = client_new(replica->config,
                             (struct client_terms){(double)options->kube_qps, options->dry_run,
                                                   false, replica->signals})};
    term.lease = (struct lease){term.client,
                                replica->log,
                                options->lease_namespace,
                                options->scheduler_name,
                                replica->identity,
                                options->lease_duration,
                                .held_until = 0};
    for (;;) {
        const bool leads = keep_lease(replica, &term);
        if (!leads && (term.leader || term.lease.held_until > 0)) {
            LOG(replica->log, LOG_ERROR, "the lease is lost: standing by");
            break;
        }
        if (leads && !term.leader) {
            LOG(replica->log, LOG_INFO, "leading", "identity", replica->identity);
            term.leader = leader_new(options, replica->log, &replica->metrics, term.client);
        }
        if (!ok || stop_is_requested(replica->signals)) {
            if (term.leader)
                step_down_in_order(replica, &term);
            break;
        }
        ok = !term.leader || leader_tick(term.leader, err);
        publish(replica, &term);
        client_poll(term.client);
    }
    if (term.leader)
        leader_halt(term.leader);
    client_free(term.client);
    if (term.leader)
        leader_free(term.leader);
    lease_free(&term.lease);
    metrics_step_down(&replica->metrics);
    return ok;
}

static bool serve(struct replica *replica, struct error *err)
{
    while (!stop_await(replica->signals, replica->options->webhook.is_all ? PUBLISH_INTERVAL : 0)) {
        if (!replica->options->webhook.is_all && !serve_term(replica, err))
            return false;
        if (replica->options->webhook.is_all && replica->server)
            status_server_update(replica->server,
                                 webhook_is_ready(replica->webhook) ? NULL : WEBHOOK_UNREADY, "");
    }
    return true;
}

bool controller_run(const struct options *options, const struct kube_config *config,
                    const struct log *log, struct error *err)
{
    struct replica replica = {
        .options = options, .config = config, .log = log, .signals = stop_signals_open()};
    struct arena arena = {0};
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    /* Left to itself, malloc soon keeps large blocks too, and a list's buffers never go back. */
    mallopt(M_MMAP_THRESHOLD, 512 * 1024);
    replica.server = options->listen[0] ? status_server_start(options->listen, err) : NULL;
    if (options->listen[0] && !replica.server)
        return error_prefix(err, "--listen \"%.200s\"", options->listen);
    replica.identity = arena_format(&arena, "%s_%s", host, random_suffix(&arena, 12));
    LOG(log, LOG_INFO, "starting", "version", STOWAGE_VERSION, "server", config->server,
        "scheduler", options->scheduler_name, "provider", provider_name(options->provider),
        "dryRun", options->dry_run ? "true" : "false", "port",
        arena_format(&arena, "%u", replica.server ? status_server_port(replica.server) : 0));
    if (config->skips_verification)
        LOG(log, LOG_WARN, "the kubeconfig turns the check of the server's certificate off");
    replica.webhook = options->webhook.is_served ? webhook_start(options, config, log, err) : NULL;
    const bool ok = (replica.webhook || !options->webhook.is_served) && serve(&replica, err);
    if (replica.webhook)
        webhook_stop(replica.webhook);
    LOG(log, LOG_INFO, "stopped");
    if (replica.server)
        status_server_stop(replica.server);
    close(replica.signals);
    arena_free(&replica.scratch);
    arena_free(&arena);
    return ok;
}
