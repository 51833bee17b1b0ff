/* Turns what the JSON and YAML streams cut out into documents: unwraps lists, and gives the items
 * of a typed list their kind. */
#ifndef DOC_COLLECTOR_H
#define DOC_COLLECTOR_H

#include "doc/reader.h"

struct collector {
    struct document_sink sink;
    bool plain; /* the documents are no Kubernetes objects: each is handed on as it is */
    size_t documents;
    struct arena arena;
    struct str list_api_version;
    struct str list_kind;
    bool may_get_kind;         /* the list has not named its kind, and is no bare array */
    VEC(struct value) waiting; /* its items without a kind */
    size_t waiting_bytes;
    size_t nameless_bytes; /* of those that have no name either */
    char unfinished[64];   /* the kind of a list whose next page is yet to come, or "" */
};

/* kubectl prints a list's kind after its items, so YAML that is cut short is valid but has none.
 * Where lists are appended to each other, it has one kind too few. */
bool list_awaits_kind(const struct value *head);

#define LIST_TRUNCATED "the list ends without its kind: is the file truncated?"

/* `head` holds the fields that came before "items". False if they show that this is no list. */
bool collector_begin_list(struct collector *collector, const struct value *head);

MUST_USE bool collector_add_item(struct collector *collector, const struct value *item,
                                 struct error *err);

/* `head` holds all of the list's fields but "items". */
MUST_USE bool collector_end_list(struct collector *collector, const struct value *head,
                                 struct error *err);

/* A top-level value that was read whole. */
MUST_USE bool collector_add_document(struct collector *collector, const struct value *root,
                                     struct error *err);

/* At the end of the input. Fails if a list lacks its last page. */
MUST_USE bool collector_finish(const struct collector *collector, struct error *err);

#endif
