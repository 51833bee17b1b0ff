/* Works out what each pod's claims ask of its node. */
#ifndef MODEL_VOLUMES_CLAIMS_H
#define MODEL_VOLUMES_CLAIMS_H

#include "model/cluster.h"

/* Makes the claims that controllers would, sets each pod's `storage`, and counts the volumes that
 * are still attached to a node where no pod uses them. */
void claims_resolve(struct cluster *cluster);

/* The name of the claim that `use` stands for. */
struct str claim_name_for(struct arena *arena, const struct cluster *cluster, const struct pod *pod,
                          const struct claim_use *use);

#endif
