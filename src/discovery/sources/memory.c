/* NUMA, swap, huge pages and non-volatile memory. */
#include <inttypes.h>

#include "discovery/sources/sources.h"

#define HUGE_PAGES "/sys/kernel/mm/hugepages"
#define NVDIMMS "/sys/bus/nd/devices"

/* "hugepages-2048kB" becomes the resource's name, "hugepages-2Mi". NULL for another name. */
static const char *page_resource(struct arena *arena, const char *folder)
{
    static const char units[] = "KMGTPE";
    struct str rest = str_of(folder);
    int64_t size;
    size_t unit = 0;
    if (!str_is(str_cut(&rest, '-'), "hugepages") || !str_to_int(take_digits(&rest), &size) ||
        !size || !str_is(rest, "kB"))
        return NULL;
    for (; size % 1024 == 0 && units[unit + 1]; unit++)
        size /= 1024;
    return arena_format(arena, "hugepages-%" PRId64 "%ci", size, units[unit]);
}

static void read_huge_pages(struct probe *probe)
{
    const name_vec sizes = probe_list(probe, HUGE_PAGES, MAY_BE_ABSENT);
    bool has_pages = false;
    EACH (size, sizes) {
        const char *name = page_resource(probe->arena, *size);
        const char *path = arena_format(probe->arena, HUGE_PAGES "/%s/nr_hugepages", *size);
        int64_t count;
        if (name && probe_number(probe, path, MUST_EXIST, &count)) {
            probe_put_number(probe, name, count);
            has_pages = has_pages || count > 0;
        }
    }
    probe_put_bool(probe, "enabled", has_pages);
}

void discover_memory(struct probe *probe)
{
    probe_begin(probe, FORM_ATTRIBUTES, "memory.numa");
    const size_t nodes = probe_list(probe, "/sys/bus/node/devices", MAY_BE_ABSENT).len;
    if (nodes) {
        probe_put_bool(probe, "is_numa", nodes > 1);
        probe_put_number(probe, "node_count", (int64_t)nodes);
    }

    probe_begin(probe, FORM_ATTRIBUTES, "memory.swap");
    const char *swaps = probe_read(probe, "/proc/swaps", MAY_BE_ABSENT);
    probe_put_bool(probe, "enabled", swaps && strchr(swaps, '\n')); /* a line below the header */

    probe_begin(probe, FORM_ATTRIBUTES, "memory.hugepages");
    read_huge_pages(probe);

    probe_begin(probe, FORM_INSTANCES, "memory.nv");
    const name_vec devices = probe_list(probe, NVDIMMS, MAY_BE_ABSENT);
    EACH (device, devices)
        probe_collect(probe, probe_add_named(probe, *device), probe_path(probe, NVDIMMS, *device),
                      "devtype mode");
}
