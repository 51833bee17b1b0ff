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
};

void transport_init(struct transport *transport, const struct kube_config *config);
void transport_free(struct transport *transport);

/* Sets `easy` up for the call. Returns headers that the caller frees once the transfer is over. */
struct curl_slist *transport_prepare(struct transport *transport, CURL *easy,
                                     const struct call *call,
                                     const struct credentials *credentials);

#endif
