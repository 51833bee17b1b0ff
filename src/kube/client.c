#include "kube/client.h"

#include <math.h>
#include <stdlib.h>

#include "base/chain.h"
#include "kube/transport.h"
#include "os/clock.h"
#include "os/random.h"

enum {
    MOST_IN_FLIGHT = 64,
    MOST_IDLE_IN_FLIGHT = 8,
    MOST_REPEATS = 10,
    LARGE_REPLY_BYTES = 1 << 16,
    MAX_REPLY_BYTES = 1 << 30,
    URGENCIES = URGENCY_IDLE + 1,
};

struct transfer {
    struct link link;
    struct call call;
    CURL *easy;
    struct curl_slist *headers;
    char *received;
    size_t len;
    size_t capacity;
    double started;
    double not_before;
    unsigned repeats;
    bool was_unauthorized;
    bool is_streaming;

    char texts[]; /* that `call` points to */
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

static void detach(struct client *client, struct transfer *transfer)
{
    if (transfer->easy) {
        curl_multi_remove_handle(client->multi, transfer->easy);
        curl_easy_cleanup(transfer->easy);
    }
    curl_slist_free_all(transfer->headers);
    link_remove(&transfer->link);
    transfer->easy = NULL;
    transfer->headers = NULL;
}

static void discard(struct client *client, struct transfer *transfer)
{
    detach(client, transfer);
    free(transfer->received);
    free(transfer);
}

static void discard_all(struct client *client, const struct chain *transfers)
{
    EACH_IN (struct transfer, transfer, *transfers)
        discard(client, transfer);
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
    struct call copy = *call;
    const char **texts[] = {&copy.method, &copy.path, &copy.body, &copy.tag};
    size_t size = 0;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct transfer *transfer = heap_alloc(sizeof *transfer + size);
    char *next = transfer->texts;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        if (!*texts[i])
            continue;
        const size_t len = strlen(*texts[i]) + 1;
        *texts[i] = memcpy(next, *texts[i], len);
        next += len;
    }
    transfer->call = copy;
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

static int status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t receive(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const size_t more = size * count;
    if (transfer->len + more > MAX_REPLY_BYTES)
        return 0;
    if (transfer->len + more > transfer->capacity) {
        transfer->capacity = (transfer->len + more) * 3 / 2;
        transfer->received = heap_resize(transfer->received, transfer->capacity);
    }
    if (more)
        memcpy(transfer->received + transfer->len, bytes, more);
    transfer->len += more;
    return more;
}

static void answer(struct client *client, struct transfer *transfer, struct reply reply)
{
    detach(client, transfer);
    reply.tag = transfer->call.tag;
    reply.serial = transfer->call.serial;
    client->has_news = true;
    if (transfer->call.on_reply)
        transfer->call.on_reply(transfer->call.context, &reply);
    discard(client, transfer);
    arena_reset(&client->scratch);
    /* A parser keeps several times the size of the largest text that it has read. */
    if (client->reader.capacity > LARGE_REPLY_BYTES)
        json_reader_free(&client->reader);
}

static void start(struct client *client, struct transfer *transfer)
{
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
    transfer->easy = curl_easy_init();
    transfer->headers = transport_prepare(&client->transport, transfer->easy, &transfer->call,
                                          &client->credentials);
    transfer->started = clock_seconds();
    transfer->len = 0;
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    curl_multi_add_handle(client->multi, transfer->easy);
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

/* Hands a watch its whole lines. False if it wants no more, or a line is not JSON. */
static bool deliver_events(struct client *client, struct transfer *transfer)
{
    const struct call *call = &transfer->call;
    struct str rest = {transfer->received, transfer->len};
    bool goes_on = true;
    if (!transfer->is_streaming && status_of(transfer) == 200) {
        transfer->is_streaming = client->has_news = true;
        goes_on = call->on_event(call->context, NULL);
    }
    while (transfer->is_streaming && goes_on && rest.len && memchr(rest.at, '\n', rest.len)) {
        const struct value *event = json_read(&client->reader, str_cut(&rest, '\n'));
        goes_on = event && call->on_event(call->context, event);
        client->has_news = true;
    }
    if (rest.len && rest.len < transfer->len)
        memmove(transfer->received, rest.at, rest.len);
    transfer->len = rest.len;
    return goes_on;
}

static struct reply read_reply(struct client *client, const struct transfer *transfer,
                               CURLcode result)
{
    const struct str text = {transfer->received, transfer->len};
    curl_off_t retry_after = 0;
    if (result != CURLE_OK)
        return (struct reply){.problem = arena_format(&client->scratch, "%s: %s",
                                                      client->transport.config->server,
                                                      curl_easy_strerror(result))};
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
    struct reply reply = {.status = status_of(transfer),
                          .retry_after = (double)MIN(retry_after, 60)};
    reply.body = transfer->is_streaming ? NULL : json_read(&client->reader, text);
    if (reply.status / 100 != 2) {
        const struct str message =
            reply.body ? str_at(reply.body, "message") : str_trim_space(text);
        reply.problem = arena_format(&client->scratch, "%.*s (HTTP %d)", (int)MIN(message.len, 600),
                                     message.len ? message.at : "", reply.status);
    }
    return reply;
}

static void finish(struct client *client, struct transfer *transfer, CURLcode result)
{
    if (transfer->call.on_event && !deliver_events(client, transfer))
        result = CURLE_ABORTED_BY_CALLBACK;
    const struct reply reply = read_reply(client, transfer, result);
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
    detach(client, transfer);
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
        if (transfer->call.on_event && !deliver_events(client, transfer))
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

const char *url_escape(struct arena *arena, const char *chars)
{
    struct text text = {.arena = arena};
    for (const char *c = chars; *c; c++) {
        if (is_digit(*c) || ((*c | 32) >= 'a' && (*c | 32) <= 'z') || strchr("-._~", *c))
            text_add(&text, (struct str){c, 1});
        else
            text_format(&text, "%%%02X", (unsigned char)*c);
    }
    return text_chars(&text);
}
