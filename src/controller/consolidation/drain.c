#include "controller/consolidation/drain.h"

#include <stdlib.h>

#include "controller/mirror/pods.h"

struct drain *drain_new(double now)
{
    struct drain *drain = heap_alloc(sizeof *drain);
    drain->created_at = now;
    return drain;
}

uint32_t drain_add_source(struct drain *drain, struct mirror *mirror, const char *node)
{
    const struct host *host = mirror_find(mirror, KIND_NODE, node, 0);
    if (!host_exists(host))
        return NONE;
    for (uint32_t i = (uint32_t)drain->sources.len; i-- > 0;)
        if (drain->sources.at[i].serial == host->object.serial)
            return i;
    PUSH(&drain->arena, drain->sources,
         (struct source){.name = str_chars(&drain->arena, str_of(node)),
                         .serial = host->object.serial});
    return (uint32_t)drain->sources.len - 1;
}

bool drain_add_move(struct drain *drain, struct mirror *mirror, const struct pod_record *record,
                    const char *to)
{
    const uint32_t source =
        record->host ? drain_add_source(drain, mirror, record->host->object.name) : NONE;
    if (source == NONE)
        return false;
    const struct move move = {.pod = record->pod,
                              .key = str_chars(&drain->arena, str_of(record->object.key)),
                              .serial = record->object.serial,
                              .source = source,
                              .to = str_chars(&drain->arena, str_of(to)),
                              .order = NONE,
                              .is_ours = record->is_ours};
    PUSH(&drain->arena, drain->moves, move);
    drain->sources.at[source].has_foreign_pods |= !record->is_ours;
    return true;
}

void drain_waits(struct drain *drain, double patience, const char *what)
{
    if (drain->obstacle && patience <= drain->patience)
        return;
    drain->patience = patience;
    drain->obstacle = what;
}

void drain_call_off(struct drain *drain, uint32_t culprit, const char *format, ...)
{
    struct text text = {.arena = &drain->arena};
    va_list args;
    if (drain->verdict)
        return;
    va_start(args, format);
    text_vformat(&text, format, args);
    va_end(args);
    drain->verdict = text_chars(&text);
    drain->culprit = culprit;
}

void drain_free(struct drain *drain)
{
    EACH (move, drain->moves)
        promise_drop(&move->seat);
    link_remove(&drain->link);
    arena_free(&drain->arena);
    free(drain);
}
