/* How libcurl reaches one API server: the address, TLS, and the headers of every request. */
#ifndef KUBE_TRANSPORT_H
#define KUBE_TRANSPORT_H

#include <curl/curl.h>

#include "kube/client.h"
#include "kube/credentials.h"

struct transport {
    struct arena arena;
    const struct kube_config *config;
    const char *base_url;
    struct curl_slist *reroute; /* for tls-server-name */
    const char *proxy;          /* "" for none */
    const char *fault;          /* why no call can be made, or NULL */
};

void transport_init(struct transport *transport, const struct kube_config *config);
void transport_free(struct transport *transport);

/* The caller makes `easy`, and frees both once the transfer is over. */
struct request_handle {
    CURL *easy;
    struct curl_slist *headers;
};

/* Sets the handle up for the call. After a failure the call must not be sent. */
MUST_USE bool transport_prepare(struct transport *transport, struct request_handle *handle,
                                const struct call *call, const struct credentials *credentials,
                                struct error *err);

#endif
