#include "kube/client.h"

#include <math.h>
#include <stdlib.h>

#include "kube/transfer.h"
#include "os/clock.h"
#include "os/random.h"

enum {
    MOST_IN_FLIGHT = 64,
    MOST_IDLE_IN_FLIGHT = 8,
    MOST_REPEATS = 10,
    LARGE_REPLY_BYTES = 1 << 16,
    URGENCIES = URGENCY_IDLE + 1,
};

struct client {
    struct client_terms terms;
    struct transport transport;
    struct credentials credentials;
    CURLM *multi;
    struct chain waiting[URGENCIES];
    struct chain active[URGENCIES];
    struct chain postponed;
    struct json_reader reader;
    struct arena scratch;
    double tokens;
    double refilled;
    double wake_at;
    double deadline;
    bool defers_idle;
    bool has_news; /* a callback has run during this poll */
};

struct client *client_new(const struct kube_config *config, struct client_terms terms)
{
    struct client *client = heap_alloc(sizeof *client);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    *client = (struct client){.terms = terms,
                              .credentials = {.config = config, .may_interact = terms.may_interact},
                              .multi = curl_multi_init(),
                              .deadline = INFINITY};
    curl_multi_setopt(client->multi, CURLMOPT_MAX_CONCURRENT_STREAMS, 250L);
    transport_init(&client->transport, config);
    return client;
}

static void discard_all(struct client *client, const struct chain *transfers)
{
    EACH_IN (struct transfer, transfer, *transfers)
        transfer_free(transfer, client->multi);
}

void client_free(struct client *client)
{
    for (size_t u = 0; u < URGENCIES; u++) {
        discard_all(client, &client->waiting[u]);
        discard_all(client, &client->active[u]);
    }
    discard_all(client, &client->postponed);
    curl_multi_cleanup(client->multi);
    transport_free(&client->transport);
    credentials_free(&client->credentials);
    json_reader_free(&client->reader);
    arena_free(&client->scratch);
    free(client);
    curl_global_cleanup();
}

void client_send(struct client *client, const struct call *call)
{
    struct transfer *transfer = transfer_new(call);
    chain_append(&client->waiting[call->urgency], &transfer->link, transfer);
}

void client_wake_at(struct client *client, double when)
{
    client->wake_at = MIN(client->wake_at, when);
}

/* The rate limit is a bucket that holds one second's worth. */
static bool has_tokens(struct client *client, double count)
{
    const double qps = client->terms.qps, now = clock_seconds();
    if (qps <= 0)
        return true;
    client->tokens = MIN(client->tokens + (now - client->refilled) * qps, MAX(qps, 1));
    client->refilled = now;
    if (client->tokens < count)
        client_wake_at(client, now + (count - client->tokens) / qps);
    return client->tokens >= count;
}

size_t client_backlog(const struct client *client, enum urgency urgency)
{
    return client->waiting[urgency].len + client->active[urgency].len;
}

bool client_has_room(struct client *client)
{
    return client_backlog(client, URGENCY_NORMAL) < MOST_IN_FLIGHT &&
           has_tokens(client, (double)client->waiting[URGENCY_NORMAL].len + 1);
}

void client_defer_idle(struct client *client, bool defers)
{
    client->defers_idle = defers;
}

void client_set_deadline(struct client *client, double deadline)
{
    client->deadline = deadline;
}

static void answer(struct client *client, struct transfer *transfer, struct reply reply)
{
    transfer_detach(transfer, client->multi);
    reply.tag = transfer->call.tag;
    reply.serial = transfer->call.serial;
    client->has_news = true;
    if (transfer->call.on_reply)
        transfer->call.on_reply(transfer->call.context, &reply);
    transfer_free(transfer, client->multi);
    arena_reset(&client->scratch);
    /* A parser keeps several times the size of the largest text that it has read. */
    if (client->reader.capacity > LARGE_REPLY_BYTES)
        json_reader_free(&client->reader);
}

static void start(struct client *client, struct transfer *transfer)
{
    struct error err;
    if (!client->credentials.is_valid) {
        answer(client, transfer,
               (struct reply){.status = 401, .problem = client->credentials.failure.message});
        return;
    }
    if (client->terms.read_only && transfer->call.method) {
        answer(client, transfer,
               (struct reply){.status = 405, .problem = "this client only reads"});
        return;
    }
    if (!transfer_start(transfer, client->multi, &client->transport, &client->credentials, &err)) {
        error_prefix(&err, "%s", client->transport.config->server);
        answer(client, transfer, (struct reply){.problem = err.message});
        return;
    }
    chain_append(&client->active[transfer->call.urgency], &transfer->link, transfer);
}

static bool may_start(struct client *client, enum urgency urgency)
{
    if (urgency == URGENCY_CONTROL)
        return true;
    if (urgency == URGENCY_IDLE && (client->defers_idle || client->waiting[URGENCY_NORMAL].len))
        return false;
    return client->active[urgency].len <
               (urgency == URGENCY_IDLE ? MOST_IDLE_IN_FLIGHT : MOST_IN_FLIGHT) &&
           has_tokens(client, 1);
}

static void start_waiting(struct client *client)
{
    const double now = clock_seconds();
    EACH_IN (struct transfer, transfer, client->postponed) {
        if (now >= transfer->not_before)
            chain_append(&client->waiting[transfer->call.urgency], &transfer->link, transfer);
        else
            client_wake_at(client, transfer->not_before);
    }
    const enum credentials_state state = credentials_refresh(&client->credentials);
    if (client->credentials.plugin.pid)
        client_wake_at(client, now + CHILD_POLL_INTERVAL);
    for (size_t u = 0; u < URGENCIES && state != CREDENTIALS_COMING; u++) {
        /* A callback may add more, and these wait for the next poll. */
        for (size_t left = client->waiting[u].len; left && may_start(client, u); left--) {
            client->tokens -= u != URGENCY_CONTROL;
            start(client, chain_first(&client->waiting[u]));
        }
    }
}

static void finish(struct client *client, struct transfer *transfer, CURLcode result)
{
    if (transfer->call.on_event &&
        !transfer_deliver_events(transfer, &client->reader, &client->has_news))
        result = CURLE_ABORTED_BY_CALLBACK;
    const struct reply reply = transfer_reply(transfer, result, client->transport.config->server,
                                              &client->scratch, &client->reader);
    const bool is_throttled = reply.status == 429 || (reply.status >= 500 && reply.retry_after > 0);
    if (reply.status == 401 && !transfer->was_unauthorized &&
        credentials_refused(&client->credentials, transfer->started)) {
        transfer->was_unauthorized = true;
        transfer->not_before = 0;
    } else if (is_throttled && !transfer->call.once && transfer->repeats++ < MOST_REPEATS) {
        transfer->not_before =
            clock_seconds() + (reply.retry_after > 0 ? reply.retry_after
                                                     : backoff_seconds(transfer->repeats, 0.5, 10));
    } else {
        answer(client, transfer, reply);
        return;
    }
    transfer_detach(transfer, client->multi);
    chain_append(&client->postponed, &transfer->link, transfer);
    client_wake_at(client, transfer->not_before);
    arena_reset(&client->scratch);
}

/* Callbacks run only here, outside libcurl, so they may send. */
static void exchange(struct client *client)
{
    int count;
    if (clock_seconds() >= client->deadline)
        return;
    curl_multi_perform(client->multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));) {
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        if (message->msg == CURLMSG_DONE && transfer)
            finish(client, transfer, message->data.result);
    }
    EACH_IN (struct transfer, transfer, client->active[URGENCY_CONTROL])
        if (transfer->call.on_event &&
            !transfer_deliver_events(transfer, &client->reader, &client->has_news))
            answer(client, transfer, (struct reply){.problem = "the watch was broken off"});
}

void client_poll(struct client *client)
{
    struct curl_waitfd stop = {client->terms.stop_file, CURL_WAIT_POLLIN, 0};
    client->has_news = false;
    start_waiting(client);
    exchange(client);
    const double wait = MIN(client->wake_at, client->deadline) - clock_seconds();
    client->wake_at = INFINITY;
    if (client->has_news || wait <= 0)
        return;
    curl_multi_poll(client->multi, &stop, stop.fd >= 0, (int)ceil(1000 * MIN(wait, 1)), NULL);
    /* A stop is news only once. */
    if (stop.revents)
        client->terms.stop_file = -1;
    exchange(client);
}

void client_interrupt(struct client *client)
{
    curl_multi_wakeup(client->multi);
}
