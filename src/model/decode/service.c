#include "model/decode/kinds.h"
#include "model/decode/selectors.h"

/* A node port that only a pod's own node answers on is there for a load balancer outside. */
static bool takes_outside_traffic(struct decoder *d)
{
    const struct str type = get_str(d, d->spec, "type");
    return str_is(type, "LoadBalancer") || get_list(d, d->spec, "externalIPs").len ||
           (str_is(type, "NodePort") &&
            str_is(get_str(d, d->spec, "externalTrafficPolicy"), "Local"));
}

void decode_service(struct decoder *d)
{
    const selector given =
        takes_outside_traffic(d) ? get_label_matches(d, d->spec, "selector") : (selector){0};
    const struct load_balancer balancer = {d->key.namespace,
                                           given.len ? given : selector_of_nothing(d->cluster)};
    TABLE_PUT(&d->cluster->arena, d->cluster->load_balancers, d->key, balancer);
}
