/* The kernel's version, options and modules. */
#include "discovery/labels.h"
#include "discovery/sources/sources.h"
#include "os/file.h"

#define RELEASE_FILE "/proc/sys/kernel/osrelease"

/* In the order in which they are tried. The release goes between the two parts, if there are two.
 */
static const char *const config_places[][2] = {
    {"/proc/config.gz"},
    {"/usr/src/linux-", "/.config"},
    {"/usr/src/linux-rt-", "/.config"},
    {"/usr/src/linux/.config"},
    {"/usr/lib/modules/", "/config"},
    {"/usr/lib/ostree-boot/config-", ""},
    {"/usr/lib/kernel/config-", ""},
    {"/usr/src/linux-headers-", "/.config"},
    {"/lib/modules/", "/build/.config"},
    {"/usr/src/linux-rt-headers-", "/.config"},
    {"/boot/config-", ""},
};

static void put_version(struct probe *probe, const char *release)
{
    const char *full = label_safe(probe->arena, str_of(release));
    struct str rest = str_of(full);
    const struct str major = take_digits(&rest);
    const struct str minor = take_dotted_digits(&rest);
    const struct str revision = take_dotted_digits(&rest);
    probe_put(probe, "full", full);
    if (!major.len || (rest.len && rest.at[0] != '-'))
        return;
    probe_put(probe, "major", str_chars(probe->arena, major));
    probe_put(probe, "minor", str_chars(probe->arena, minor));
    probe_put(probe, "revision", str_chars(probe->arena, revision));
}

static bool find_config(struct probe *probe, const char *release, struct str *text)
{
    const size_t warnings = probe->inventory->warnings.len;
    for (size_t i = 0; i < ARRAY_LEN(config_places); i++) {
        const char *before = config_places[i][0], *after = config_places[i][1];
        if (after && !release)
            continue;
        const char *path =
            after ? arena_format(probe->arena, "%s%s%s", before, release, after) : before;
        if (probe_exists(probe, path, NULL) && probe_decode(probe, path, MAX_SMALL_FILE, text)) {
            /* One readable copy is enough. */
            probe->inventory->warnings.len = warnings;
            probe->feature->is_partial = false;
            return true;
        }
    }
    if (!probe->feature->is_partial)
        probe_fail(probe, "/proc/config.gz", "absent, and no copy is in /boot, /usr or /lib");
    return false;
}

static void read_config(struct probe *probe, const char *release)
{
    const size_t prefix = strlen("CONFIG_");
    struct str rest;
    if (!find_config(probe, release, &rest))
        return;
    while (rest.len) {
        struct str line = str_trim_space(str_cut(&rest, '\n'));
        if (!str_starts_with(line, "CONFIG_") || !memchr(line.at, '=', line.len))
            continue;
        const struct str name = str_cut(&line, '=');
        element_put(probe->arena, &probe->feature->elements,
                    (struct str){name.at + prefix, name.len - prefix}, unquoted(line, "\""));
    }
}

static void read_loaded_modules(struct probe *probe)
{
    const char *lines = probe_read(probe, "/proc/modules", MAY_BE_ABSENT);
    for (struct str rest = str_of(lines ? lines : ""); rest.len;) {
        struct str line = str_trim_space(str_cut(&rest, '\n'));
        if (line.len)
            probe_put_flag(probe, str_cut(&line, ' '));
    }
}

static void read_builtin_modules(struct probe *probe, const char *release)
{
    const char *path = arena_format(probe->arena, "/lib/modules/%s/modules.builtin", release);
    const char *lines = probe_read(probe, path, MUST_EXIST);
    for (struct str rest = str_of(lines ? lines : ""); rest.len;) {
        struct str line = str_trim_space(str_cut(&rest, '\n')), file = line;
        while (line.len)
            file = str_cut(&line, '/');
        if (str_ends_with(file, ".ko"))
            probe_put_flag(probe, (struct str){file.at, file.len - strlen(".ko")});
    }
}

void discover_kernel(struct probe *probe)
{
    probe_begin(probe, FORM_ATTRIBUTES, "kernel.version");
    const char *release = probe_read(probe, RELEASE_FILE, MUST_EXIST);
    if (release)
        put_version(probe, release);

    probe_begin(probe, FORM_ATTRIBUTES, "kernel.config");
    read_config(probe, release);

    probe_begin(probe, FORM_FLAGS, "kernel.loadedmodule");
    read_loaded_modules(probe);
    const struct found_feature *loaded = probe->feature;

    probe_begin(probe, FORM_FLAGS, "kernel.enabledmodule");
    elements_fill(probe->arena, &probe->feature->elements, &loaded->elements);
    probe->feature->is_partial = loaded->is_partial || !release;
    if (release)
        read_builtin_modules(probe, release);

    probe_begin(probe, FORM_ATTRIBUTES, "kernel.selinux");
    probe_put_bool(probe, "enabled",
                   chars_equal(probe_read(probe, "/sys/fs/selinux/enforce", MAY_BE_ABSENT), "1"));

    probe_begin(probe, FORM_ATTRIBUTES, "kernel.kvm");
    probe_put_bool(probe, "enabled", probe_exists(probe, "/sys/devices/virtual/misc/kvm", NULL));
}
