/* Devices on the PCI bus. */
#include "discovery/sources/sources.h"

#define DEVICES "/sys/bus/pci/devices"

static void read_device(struct probe *probe, const char *folder)
{
    static const char *const ids[] = {"class", "vendor", "device", "subsystem_vendor",
                                      "subsystem_device"};
    element_set device = {0};
    for (size_t i = 0; i < ARRAY_LEN(ids); i++) {
        const char *text = probe_read(probe, probe_path(probe, folder, ids[i]), MUST_EXIST);
        if (!text)
            return;
        struct str id = str_of(str_starts_with(str_of(text), "0x") ? text + 2 : text);
        /* Only a class is longer: it ends with the programming interface. */
        id.len = MIN(id.len, 4);
        element_put(probe->arena, &device, str_of(ids[i]), id);
    }
    probe_collect(probe, &device, folder,
                  "sriov_totalvfs iommu_group/type iommu/intel-iommu/version");
    PUSH(probe->arena, probe->feature->instances, device);
}

void discover_pci(struct probe *probe)
{
    probe_begin(probe, FORM_INSTANCES, "pci.device");
    const name_vec addresses = probe_list(probe, DEVICES, MAY_BE_ABSENT);
    EACH (address, addresses)
        read_device(probe, probe_path(probe, DEVICES, *address));
}
