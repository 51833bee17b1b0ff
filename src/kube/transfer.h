/* One call on its way: the bytes that come back, and their reading as a reply or as events. For
 * the client only, which decides when it goes. */
#ifndef KUBE_TRANSFER_H
#define KUBE_TRANSFER_H

#include "base/chain.h"
#include "kube/transport.h"

struct transfer {
    struct link link;
    struct call call;
    struct request_handle handle;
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

/* It keeps copies of the call's texts. */
struct transfer *transfer_new(const struct call *call);

MUST_USE bool transfer_start(struct transfer *transfer, CURLM *multi, struct transport *transport,
                             const struct credentials *credentials, struct error *err);

/* Takes it off the network and out of its chain. It can be started again. */
void transfer_detach(struct transfer *transfer, CURLM *multi);
void transfer_free(struct transfer *transfer, CURLM *multi);

/* Hands a watch its whole lines, and sets `*has_news` if there were any. False if it wants no more,
 * or a line is not JSON. */
bool transfer_deliver_events(struct transfer *transfer, struct json_reader *reader, bool *has_news);

/* Of one that has ended with `result`. The reply lives in `arena` and `reader`. */
struct reply transfer_reply(const struct transfer *transfer, CURLcode result, const char *server,
                            struct arena *arena, struct json_reader *reader);

#endif
