/* The token or certificate to use now. Files are read again and plugins run again as they age. */
#ifndef KUBE_CREDENTIALS_H
#define KUBE_CREDENTIALS_H

#include "kube/config.h"
#include "os/child.h"

/* Zero it and set `config`. */
struct credentials {
    const struct kube_config *config;
    bool may_interact;
    char *token; /* each of these three may be NULL */
    char *certificate;
    char *key;
    bool is_valid;
    double obtained;
    double renew_at;
    double expires_at;
    struct child plugin;
    struct error failure; /* why it is not valid */
};

enum credentials_state {
    CREDENTIALS_READY,
    CREDENTIALS_COMING, /* ask again soon */
    CREDENTIALS_FAILED,
};

enum credentials_state credentials_refresh(struct credentials *credentials);

/* The server has refused what was current at `when`. Tells whether a new try could go better. */
bool credentials_refused(struct credentials *credentials, double when);

void credentials_free(struct credentials *credentials);

#endif
