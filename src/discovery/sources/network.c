/* Network interfaces, with and without a device behind them. */
#include "discovery/sources/sources.h"

#define INTERFACES "/sys/class/net"

void discover_network(struct probe *probe)
{
    struct found_feature *virtual = inventory_add(probe->inventory, FORM_INSTANCES,
                                                  "network.virtual");
    probe_begin(probe, FORM_INSTANCES, "network.device");
    struct found_feature *physical = probe->feature;
    const name_vec names = probe_list(probe, INTERFACES, MUST_EXIST);
    virtual->is_partial = physical->is_partial;
    EACH (name, names) {
        const char *folder = probe_path(probe, INTERFACES, *name);
        const char *device = probe_path(probe, folder, "device");
        const size_t warnings = probe->inventory->warnings.len;
        struct stat status;
        probe->feature = physical;
        /* The bonding driver keeps a plain file here. */
        const bool is_interface = probe_exists(probe, folder, &status) && S_ISDIR(status.st_mode);
        const bool is_physical = is_interface && probe_exists(probe, device, NULL);
        if (probe->inventory->warnings.len > warnings) {
            virtual->is_partial = true; /* it could be of either kind */
        } else if (is_interface) {
            probe->feature = is_physical ? physical : virtual;
            element_set *instance = probe_add_named(probe, *name);
            probe_collect(probe, instance, folder, "operstate speed mtu");
            if (is_physical)
                probe_collect(probe, instance, device, "sriov_numvfs sriov_totalvfs");
        }
    }
}
