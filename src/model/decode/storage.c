#include "model/decode/kinds.h"
#include "model/decode/selectors.h"

void decode_volume(struct decoder *d)
{
    const struct volume volume = {
        get_node_terms(d, get_map(d, d->spec, "nodeAffinity"), "required")};
    TABLE_PUT(&d->cluster->arena, d->cluster->volumes, d->key.name, volume);
}

void decode_claim(struct decoder *d)
{
    const struct claim claim = {get_sym(d, d->spec, "volumeName")};
    TABLE_PUT(&d->cluster->arena, d->cluster->claims, d->key, claim);
}
