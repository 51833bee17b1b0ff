/* Reads Kubernetes objects from JSON or YAML one at a time, so that memory does not grow with the
 * size of a list. */
#ifndef DOC_READER_H
#define DOC_READER_H

#include "base/error.h"
#include "doc/tree.h"

/* An object that is not a list. Items of a typed list take their type from the list. */
struct document {
    const struct value *root;
    struct str api_version;
    struct str kind;
};

/* The document dies when `accept` returns. Returning false stops the reading. */
struct document_sink {
    bool (*accept)(void *context, const struct document *document, struct error *err);
    void *context;
    size_t threads; /* that may read; `accept` runs on any of them, one call at a time */
};

/* Reads `fd` to its end and leaves it open. `count` gets the number of top-level documents, empty
 * lists included. */
MUST_USE bool read_documents(int fd, struct document_sink sink, size_t *count, struct error *err);

/* Reads a file that holds one map, such as a kubeconfig. An empty file is an empty map. */
MUST_USE bool read_settings(int fd, struct arena *arena, struct value *root, struct error *err);

#endif
