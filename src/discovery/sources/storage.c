/* Block devices. */
#include "discovery/sources/sources.h"

void discover_storage(struct probe *probe)
{
    probe_begin(probe, FORM_INSTANCES, "storage.block");
    const name_vec disks = probe_list(probe, "/sys/block", MUST_EXIST);
    EACH (disk, disks)
        probe_collect(probe, probe_add_named(probe, *disk),
                      arena_format(probe->arena, "/sys/block/%s/queue", *disk),
                      "dax rotational nr_zones zoned");
}
