/* The MutatingWebhookConfiguration that has the API server call the webhook. */
#ifndef CONTROLLER_WEBHOOK_REGISTRATION_H
#define CONTROLLER_WEBHOOK_REGISTRATION_H

#include "controller/options.h"
#include "kube/informer.h"

#define WEBHOOK_NAME "stowage"
#define WEBHOOK_DIGEST "stowage.dev/digest"

#define PATH_TOLERATE "/tolerate"
#define PATH_ENFORCE "/enforce"
#define PATH_SCHEDULE "/schedule"

extern const struct resource webhook_configurations;

/* Its list of webhooks, as JSON. */
const char *registration_webhooks(struct arena *arena, const struct options *options,
                                  const struct cluster *cluster, struct str authorities);

/* The name or address that the API server expects in the certificate. */
const char *registration_host(struct arena *arena, const struct options *options);

#endif
