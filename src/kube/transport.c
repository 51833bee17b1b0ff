#include "kube/transport.h"

/* libcurl checks the certificate against the URL's host, so the URL gets the name to check, and the
 * connection is sent to the real host. */
static void apply_server_name(struct transport *transport)
{
    CURLU *url = curl_url();
    char *host = NULL, *renamed = NULL;
    if (!curl_url_set(url, CURLUPART_URL, transport->base_url, 0) &&
        !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
        !curl_url_set(url, CURLUPART_HOST, transport->config->tls_server_name, 0) &&
        !curl_url_get(url, CURLUPART_URL, &renamed, 0)) {
        const struct str base = str_of(renamed);
        transport->base_url = str_chars(&transport->arena,
                                        (struct str){base.at, base.len - str_ends_with(base, "/")});
        transport->reroute =
            curl_slist_append(NULL, arena_format(&transport->arena, "::%s:", host));
    }
    curl_free(host);
    curl_free(renamed);
    curl_url_cleanup(url);
}

void transport_init(struct transport *transport, const struct kube_config *config)
{
    *transport = (struct transport){.config = config, .base_url = config->server};
    if (config->tls_server_name)
        apply_server_name(transport);
}

void transport_free(struct transport *transport)
{
    curl_slist_free_all(transport->reroute);
    arena_free(&transport->arena);
}

static void set_pem(CURL *easy, CURLoption option, struct str pem, unsigned flags)
{
    struct curl_blob blob = {(void *)pem.at, pem.len, flags};
    curl_easy_setopt(easy, option, &blob);
}

static void set_tls(const struct kube_config *config, CURL *easy,
                    const struct credentials *credentials)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (config->authority.len) {
        set_pem(easy, CURLOPT_CAINFO_BLOB, config->authority, CURL_BLOB_NOCOPY);
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (config->skips_verification) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (credentials->certificate && credentials->key) {
        set_pem(easy, CURLOPT_SSLCERT_BLOB, str_of(credentials->certificate), CURL_BLOB_COPY);
        set_pem(easy, CURLOPT_SSLKEY_BLOB, str_of(credentials->key), CURL_BLOB_COPY);
    }
}

static struct curl_slist *make_headers(struct transport *transport, const struct call *call,
                                       const char *token)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Accept: application/json");
    const char *patch_type = call->strategic
                                 ? "Content-Type: application/strategic-merge-patch+json"
                                 : "Content-Type: application/merge-patch+json";
    if (call->body)
        headers = curl_slist_append(headers, chars_equal(call->method, "PATCH")
                                                 ? patch_type
                                                 : "Content-Type: application/json");
    /* Like kubectl, it sends no secret in the clear. */
    if (token && str_starts_with(str_of(transport->base_url), "https:"))
        headers = curl_slist_append(
            headers, arena_format(&transport->arena, "Authorization: Bearer %s", token));
    EACH (header, transport->config->headers)
        headers = curl_slist_append(headers, *header);
    return headers;
}

struct curl_slist *transport_prepare(struct transport *transport, CURL *easy,
                                     const struct call *call, const struct credentials *credentials)
{
    const struct arena_point mark = arena_mark(&transport->arena);
    struct curl_slist *headers = make_headers(transport, call, credentials->token);
    curl_easy_setopt(easy, CURLOPT_URL,
                     arena_format(&transport->arena, "%s%s", transport->base_url, call->path));
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "stowage/" STOWAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
    if (call->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                     (long)(1000 * (call->timeout > 0 ? call->timeout : 30)));
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 15L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 5L);
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, transport->reroute);
    if (transport->config->proxy_url)
        curl_easy_setopt(easy, CURLOPT_PROXY, transport->config->proxy_url);
    set_tls(transport->config, easy, credentials);
    arena_rewind(&transport->arena, mark);
    return headers;
}
