/* Decodes a pod's affinities and spread constraints. */
#ifndef MODEL_DECODE_AFFINITY_H
#define MODEL_DECODE_AFFINITY_H

#include "model/decode/decoder.h"

/* Reads the pod's namespace and labels, and fills those parts of `spec`. */
void decode_affinity(struct decoder *d, const struct value *from, const struct pod *pod,
                     struct pod_spec *spec);

#endif
