#include "discovery/discover.h"

#include "discovery/sources/sources.h"

struct inventory discover_host(struct arena *arena, const struct host *host, int64_t now)
{
    struct inventory inventory = {.arena = arena};
    struct probe probe = {.inventory = &inventory, .arena = arena, .root = host->root};
    discover_cpuid(&probe);
    discover_cpu(&probe);
    discover_kernel(&probe);
    discover_memory(&probe);
    discover_network(&probe);
    discover_pci(&probe);
    discover_usb(&probe);
    discover_storage(&probe);
    discover_system(&probe, host->node_name);
    discover_local(&inventory, host, now);
    return inventory;
}
