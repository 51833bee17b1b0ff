/* The operating system, the node's name and the firmware's description of the machine. */
#include <ctype.h>

#include "discovery/sources/sources.h"
#include "os/file.h"

/* Serial numbers are left out: only root may read them. */
static const char dmi_files[] =
    "bios_date bios_vendor bios_version board_asset_tag board_name board_vendor board_version "
    "chassis_asset_tag chassis_type chassis_vendor chassis_version product_family product_name "
    "product_sku product_version sys_vendor";

static bool is_variable(struct str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.at[i]) && name.at[i] != '_')
            return false;
    return name.len > 0;
}

static void split_version(struct probe *probe, struct str rest)
{
    const struct str major = take_digits(&rest), after_major = rest;
    const struct str minor = take_dotted_digits(&rest);
    if (!major.len || (after_major.len && after_major.at[0] != '.'))
        return;
    probe_put(probe, "VERSION_ID.major", str_chars(probe->arena, major));
    if (minor.len && (!rest.len || rest.at[0] == '.'))
        probe_put(probe, "VERSION_ID.minor", str_chars(probe->arena, minor));
}

static void read_os_release(struct probe *probe)
{
    /* The second place is os-release(5)'s fallback. */
    const bool falls_back = !probe_exists(probe, "/etc/os-release", NULL) &&
                            probe_exists(probe, "/usr/lib/os-release", NULL);
    struct str rest;
    if (probe->feature->is_partial ||
        !probe_decode(probe, falls_back ? "/usr/lib/os-release" : "/etc/os-release", MAX_SMALL_FILE,
                      &rest))
        return;
    while (rest.len) {
        struct str line = str_trim_space(str_cut(&rest, '\n'));
        const struct str name = str_cut(&line, '=');
        if (is_variable(name) && line.len)
            element_put(probe->arena, &probe->feature->elements, name, unquoted(line, "\"'"));
    }
    const char *version = element_get(&probe->feature->elements, "VERSION_ID");
    if (version)
        split_version(probe, str_of(version));
}

void discover_system(struct probe *probe, const char *node_name)
{
    probe_begin(probe, FORM_ATTRIBUTES, "system.name");
    probe_put(probe, "nodename", node_name);

    probe_begin(probe, FORM_ATTRIBUTES, "system.osrelease");
    read_os_release(probe);

    probe_begin(probe, FORM_ATTRIBUTES, "system.dmiid");
    probe_collect(probe, &probe->feature->elements, "/sys/devices/virtual/dmi/id", dmi_files);
}
