/* How the mirror keeps each kind of record. For its own files only. */
#ifndef CONTROLLER_MIRROR_KEEPERS_H
#define CONTROLLER_MIRROR_KEEPERS_H

#include "controller/mirror/mirror.h"

struct keeper {
    size_t size;
    /* Reads what is in the interned memory, and nothing else. It is also called on compaction. */
    bool (*decode)(struct mirror *mirror, struct object *object, const struct value *root,
                   struct error *err);
    /* Optional. Takes the object out of all that is counted from it, before `decode` or `forget`.
     */
    void (*withdraw)(struct mirror *mirror, struct object *object);
    /* Takes in a new version, and calls `mirror_decode` on the way. */
    void (*update)(struct mirror *mirror, struct object *object, const struct value *root);
    /* Frees what the record owns. Returns false if the record itself must stay. */
    bool (*forget)(struct mirror *mirror, struct object *object);
};

extern const struct keeper pod_keeper, host_keeper, machine_keeper, claim_keeper, table_keeper;

/* Sets or clears the object's fault. */
void mirror_decode(struct mirror *mirror, struct object *object, const struct value *root);

struct object *mirror_create(struct mirror *mirror, enum kind kind, struct str namespace,
                             struct str name);

/* For `table_keeper` and `claim_keeper`: adds the object to the cluster's table for its kind. */
bool tables_add(struct mirror *mirror, struct object *object, const struct value *root,
                struct error *err);

/* NONE if the cluster never met the text. NULL is the empty one. */
static inline sym known_symbol(const struct cluster *cluster, const char *chars)
{
    return chars ? interner_find(&cluster->symbols, chars, strlen(chars)) : SYM_EMPTY;
}

/* Both give NULL for one that the cluster lacks. */
const struct node_feature *node_feature_of(const struct cluster *cluster,
                                           const struct object *object);
const char *node_feature_json(struct arena *arena, const struct cluster *cluster,
                              const struct object *object);

#endif
