#include "model/decode/kinds.h"
#include "model/decode/selectors.h"

/* A node port that only a pod's own node answers on is there for a load balancer outside. */
static bool takes_outside_traffic(struct decoder *d)
{
    const struct str type = get_str(d, d->spec, "type");
    return str_is(type, "LoadBalancer") || get_list(d, d->spec, "externalIPs").len ||
           get_annotation(d, "cloud.google.com/neg-status").len ||
           (str_is(type, "NodePort") &&
            str_is(get_str(d, d->spec, "externalTrafficPolicy"), "Local"));
}

void decode_service(struct decoder *d)
{
    const struct service service = {d->key, get_label_matches(d, d->spec, "selector"),
                                    takes_outside_traffic(d)};
    TABLE_PUT(&d->cluster->arena, d->cluster->services, d->key, service);
}

void decode_target_group_binding(struct decoder *d)
{
    const struct object_key service = {d->key.namespace,
                                       get_sym(d, get_map(d, d->spec, "serviceRef"), "name")};
    TABLE_PUT(&d->cluster->arena, d->cluster->target_groups, d->key, service);
}
