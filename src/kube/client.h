/* Requests to the API server, many at once on one HTTP/2 connection. All of it runs on the thread
 * that calls `client_poll`, callbacks included. */
#ifndef KUBE_CLIENT_H
#define KUBE_CLIENT_H

#include "doc/json_text.h"
#include "kube/config.h"

enum urgency {
    URGENCY_CONTROL, /* lists, watches and the lease: outside the rate limit */
    URGENCY_NORMAL,
    URGENCY_IDLE, /* goes only when nothing else waits */
};

/* Lives until the callback returns. */
struct reply {
    int status;               /* 0 if none came, and then the request may yet have been applied */
    const struct value *body; /* NULL unless it is JSON */
    const char *problem;      /* NULL on success */
    double retry_after;       /* seconds, or 0 */
    const char *tag;
    uint64_t serial;
};

/* A request. All texts are copied. */
struct call {
    const char *method; /* NULL for GET */
    const char *path;
    const char *body;
    bool strategic; /* a PATCH is a JSON merge patch unless this is set */
    enum urgency urgency;
    bool once;      /* do not repeat it when the server says Retry-After */
    double timeout; /* seconds; 0 for half a minute */
    /* Optional, for a watch: called when the server accepts it with a NULL event, and then for each
     * event. Returning false ends the call. */
    bool (*on_event)(void *context, const struct value *event);
    void (*on_reply)(void *context, const struct reply *reply); /* optional */
    void *context;
    /* Handed back in the reply, to find a subject that may have gone by then. */
    const char *tag;
    uint64_t serial;
};

struct client_terms {
    double qps;        /* 0 for no limit */
    bool read_only;    /* every write fails unsent */
    bool may_interact; /* a credential plugin may use the terminal */
    int stop_file;     /* `client_poll` returns when it is readable; or -1 */
};

struct client;

struct client *client_new(const struct kube_config *config, struct client_terms terms);

/* Drops all calls, and calls no callback. */
void client_free(struct client *client);

/* Never calls back before it returns. */
void client_send(struct client *client, const struct call *call);

/* Whether a call of normal urgency would go out at once. If only the rate limit is in the way, the
 * next poll ends when that allows one. */
bool client_has_room(struct client *client);

/* How many calls of this urgency are waiting or under way. */
size_t client_backlog(const struct client *client, enum urgency urgency);

/* While set, idle calls stay in their queue. */
void client_defer_idle(struct client *client, bool defers);

/* From this time on the clock, `client_poll` touches the network no more. */
void client_set_deadline(struct client *client, double deadline);

/* Makes the next poll end by this time on the clock. */
void client_wake_at(struct client *client, double when);

/* Sends, receives and calls back. Returns once something has happened, or after a second. */
void client_poll(struct client *client);

/* Ends a poll from another thread. */
void client_interrupt(struct client *client);

static inline bool reply_is_ok(const struct reply *reply)
{
    return !reply->problem;
}

/* Whether it is unknown if the server did what was asked. */
static inline bool reply_is_inconclusive(const struct reply *reply)
{
    return reply->status == 0 || reply->status >= 500;
}

#endif
