/* Devices on the USB bus. */
#include "discovery/sources/sources.h"

#define DEVICES "/sys/bus/usb/devices"

static void add_instance(struct probe *probe, const element_set *ids, const char *class)
{
    element_set instance = {0};
    element_put(probe->arena, &instance, STR("class"), str_of(class));
    elements_fill(probe->arena, &instance, ids);
    PUSH(probe->arena, probe->feature->instances, instance);
}

static void read_device(struct probe *probe, const char *folder)
{
    const char *product = probe_read(probe, probe_path(probe, folder, "idProduct"), MAY_BE_ABSENT);
    if (!product)
        return; /* the bus lists interfaces too */
    const char *vendor = probe_read(probe, probe_path(probe, folder, "idVendor"), MUST_EXIST);
    const char *class = probe_read(probe, probe_path(probe, folder, "bDeviceClass"), MUST_EXIST);
    const char *serial = probe_read(probe, probe_path(probe, folder, "serial"), MAY_BE_ABSENT);
    if (!vendor || !class)
        return;

    element_set ids = {0};
    element_put(probe->arena, &ids, STR("vendor"), str_of(vendor));
    element_put(probe->arena, &ids, STR("device"), str_of(product));
    if (serial && serial[0])
        element_put(probe->arena, &ids, STR("serial"), str_of(serial));
    if (!chars_equal(class, "00")) {
        add_instance(probe, &ids, class);
        return;
    }
    /* Class 00 means that each interface has its own. */
    const name_vec entries = probe_list(probe, folder, MUST_EXIST);
    EACH (entry, entries) {
        const char *path = arena_format(probe->arena, "%s/%s/bInterfaceClass", folder, *entry);
        const char *own = probe_read(probe, path, MAY_BE_ABSENT);
        if (own)
            add_instance(probe, &ids, own);
    }
}

void discover_usb(struct probe *probe)
{
    probe_begin(probe, FORM_INSTANCES, "usb.device");
    const name_vec ports = probe_list(probe, DEVICES, MAY_BE_ABSENT);
    EACH (port, ports)
        read_device(probe, probe_path(probe, DEVICES, *port));
}
