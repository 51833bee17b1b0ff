#include "base/interner.h"

uint32_t hash_bytes(const char *bytes, size_t size)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15U;
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 29;
    }
    word = 0;
    for (size_t i = 0; i < size; i++)
        word = word << 8 | (unsigned char)bytes[i];
    hash = (hash ^ word) * multiplier;
    return (uint32_t)(((hash ^ hash >> 29) * multiplier) >> 32);
}

/* The slot that holds `key`, or the empty one where it belongs. */
static struct interner_slot *probe(const struct interner *interner, struct str key, uint32_t hash)
{
    const size_t mask = interner->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        struct interner_slot *slot = &interner->slots[i];
        if (!slot->id_plus_one ||
            (slot->hash == hash && str_equal(interner->keys.at[slot->id_plus_one - 1], key)))
            return slot;
    }
}

static void grow(struct interner *interner)
{
    const size_t count = MAX(interner->slot_count * 2, 16);
    struct interner_slot *slots = NEW_ARRAY(interner->arena, struct interner_slot, count);
    for (size_t old = 0; old < interner->slot_count; old++) {
        if (!interner->slots[old].id_plus_one)
            continue;
        size_t i = interner->slots[old].hash & (count - 1);
        while (slots[i].id_plus_one)
            i = (i + 1) & (count - 1);
        slots[i] = interner->slots[old];
    }
    interner->slots = slots;
    interner->slot_count = count;
}

uint32_t intern(struct interner *interner, const void *bytes, size_t size)
{
    if (interner->keys.len * 2 >= interner->slot_count)
        grow(interner);
    const uint32_t hash = hash_bytes(bytes, size);
    struct interner_slot *slot = probe(interner, (struct str){bytes, size}, hash);
    if (!slot->id_plus_one) {
        char *copy = arena_alloc_raw(interner->arena, size + 1, 1);
        if (size)
            memcpy(copy, bytes, size);
        copy[size] = '\0';
        PUSH(interner->arena, interner->keys, (struct str){copy, size});
        *slot = (struct interner_slot){hash, (uint32_t)interner->keys.len};
    }
    return slot->id_plus_one - 1;
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
    if (!interner->slot_count)
        return NONE;
    const uint32_t found =
        probe(interner, (struct str){bytes, size}, hash_bytes(bytes, size))->id_plus_one;
    return found ? found - 1 : NONE;
}

bool intern_new(struct interner *interner, const void *bytes, size_t size, uint32_t *id)
{
    const size_t known = interner->keys.len;
    *id = intern(interner, bytes, size);
    return *id == known;
}

const void *intern_copy(struct interner *interner, const void *bytes, size_t size)
{
    if (!size)
        return NULL;
    const uint32_t id = intern(interner, bytes, size);
    return interner->keys.at[id].at;
}

static struct interner_slot *slot_of(const struct interner *interner, uint32_t id)
{
    const struct str key = interner->keys.at[id];
    return probe(interner, key, hash_bytes(key.at, key.len));
}

void interner_remove(struct interner *interner, uint32_t id)
{
    const size_t mask = interner->slot_count - 1;
    const uint32_t last = (uint32_t)interner->keys.len - 1;
    size_t gap = (size_t)(slot_of(interner, id) - interner->slots);
    for (size_t i = (gap + 1) & mask; interner->slots[i].id_plus_one; i = (i + 1) & mask) {
        if (probe_passes(interner->slots[i].hash, gap, i, mask)) {
            interner->slots[gap] = interner->slots[i];
            gap = i;
        }
    }
    interner->slots[gap] = (struct interner_slot){0};
    if (id != last) {
        slot_of(interner, last)->id_plus_one = id + 1;
        interner->keys.at[id] = interner->keys.at[last];
    }
    interner->keys.len--;
}

struct interner interner_fork(struct arena *arena, const struct interner *interner)
{
    enum {
        SPARE_KEYS = 256
    };
    struct interner fork = {.arena = arena, .slot_count = interner->slot_count};
    if (!interner->slot_count)
        return fork;
    fork.slots = arena_copy(arena, interner->slots, fork.slot_count * sizeof *fork.slots);
    fork.keys.len = interner->keys.len;
    fork.keys.cap = fork.keys.len + SPARE_KEYS;
    fork.keys.at = arena_alloc_raw(arena, fork.keys.cap, sizeof *fork.keys.at);
    memcpy(fork.keys.at, interner->keys.at, fork.keys.len * sizeof *fork.keys.at);
    return fork;
}
