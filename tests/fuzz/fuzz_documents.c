/* The document reader: encodings, the JSON cutter, the YAML builder and the collector. */
#include "doc/reader.h"
#include "fuzz.h"

static void check_depth(const struct value *value, size_t depth)
{
    require(depth <= DOC_MAX_DEPTH, "nesting is limited");
    for (size_t i = 0; value->type == VALUE_ARRAY && i < value->len; i++)
        check_depth(&value->items[i], depth + 1);
    for (size_t i = 0; value->type == VALUE_OBJECT && i < value->len; i++)
        check_depth(&value->members[i].value, depth + 1);
}

/* Copying reads every byte, which shows the sanitizer any that is no longer alive. */
static bool check_document(void *arena, const struct document *document, struct error *err)
{
    (void)err;
    require(document->root->type == VALUE_OBJECT && document->kind.len, "an object has a kind");
    check_depth(document->root, 0);
    value_copy(arena, document->root);
    arena_copy(arena, document->kind.at, document->kind.len);
    arena_copy(arena, document->api_version.at, document->api_version.len);
    arena_reset(arena);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error err = {0};
    size_t count;
    const int fd = input_file(data, size);
    const bool ok =
        read_documents(fd, (struct document_sink){check_document, &arena, 1}, &count, &err);
    require(ok || err.message[0], "a refusal gives its cause");
    close(fd);
    arena_free(&arena);
    return 0;
}
