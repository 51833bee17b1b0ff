#include "discovery/labels.h"

#include <ctype.h>

#include "base/utf8.h"

/* Too common to tell machines apart, or labelled under cpu-security. */
static const char unlabelled_cpu_flags[] =
    "AVX10 BMI1 BMI2 CLMUL CMOV CX16 ERMS F16C HTT LZCNT MMX MMXEXT NX POPCNT RDRAND RDSEED RDTSCP "
    "SGX SGXLC SSE SSE2 SSE3 SSE4 SSE42 SSSE3 TDX_GUEST";

/* Attributes that become labels under a prefix. */
static const struct copied {
    const char *feature;
    const char *prefix;
    const char *only; /* NULL for all */
} copied[] = {
    {"cpu.cpuid", "cpu-cpuid.", NULL},
    {"cpu.model", "cpu-model.", NULL},
    {"cpu.topology", "cpu-", "hardware_multithreading"},
    {"cpu.cstate", "cpu-cstate.", NULL},
    {"cpu.pstate", "cpu-pstate.", NULL},
    {"cpu.security", "cpu-security.",
     "sgx.enabled tdx.enabled tdx.protected sev.enabled sev.es.enabled sev.snp.enabled"},
    {"cpu.sst", "cpu-power.sst_", NULL},
    {"cpu.coprocessor", "cpu-coprocessor.", NULL},
    {"kernel.version", "kernel-version.", NULL},
    {"system.osrelease", "system-os_release.", "ID VERSION_ID VERSION_ID.major VERSION_ID.minor"},
};

/* Labels that are "true" if an attribute, of the feature or of any instance, has some value. */
static const struct marker {
    const char *label;
    enum feature_form form;
    const char *feature;
    const char *attribute;
    const char *value; /* NULL for a number above 0 */
} markers[] = {
    {"kernel-selinux.enabled", FORM_ATTRIBUTES, "kernel.selinux", "enabled", "true"},
    {"memory-numa", FORM_ATTRIBUTES, "memory.numa", "is_numa", "true"},
    {"memory-swap", FORM_ATTRIBUTES, "memory.swap", "enabled", "true"},
    {"memory-nv.dax", FORM_INSTANCES, "memory.nv", "devtype", "nd_dax"},
    {"network-sriov.capable", FORM_INSTANCES, "network.device", "sriov_totalvfs", NULL},
    {"network-sriov.configured", FORM_INSTANCES, "network.device", "sriov_numvfs", NULL},
    {"storage-nonrotationaldisk", FORM_INSTANCES, "storage.block", "rotational", "0"},
    {"rdma.capable", FORM_INSTANCES, "pci.device", "vendor", "15b3"},
};

static bool is_alphanumeric(uint32_t code)
{
    return code < 128 && isalnum((int)code);
}

static bool is_label_character(uint32_t code)
{
    return is_alphanumeric(code) || code == '-' || code == '_' || code == '.';
}

const char *label_safe(struct arena *arena, struct str text)
{
    char *safe = NEW_ARRAY(arena, char, text.len + 1);
    size_t len = 0, end = 0;
    while (text.len) {
        const uint32_t code = utf8_take(&text);
        if (len || is_alphanumeric(code))
            safe[len++] = is_label_character(code) ? (char)code : '_';
        if (is_alphanumeric(code))
            end = len;
    }
    safe[end] = '\0';
    return safe;
}

static const struct found_feature *feature_or_empty(const struct inventory *inventory,
                                                    enum feature_form form, const char *name)
{
    static const struct found_feature empty;
    const struct found_feature *feature = inventory_find(inventory, form, name);
    return feature ? feature : &empty;
}

static const char *text_or_empty(const element_set *set, const char *name)
{
    const char *value = element_get(set, name);
    return value ? value : "";
}

static void add(struct inventory *inventory, const char *prefix, const char *name,
                const char *value)
{
    element_put(inventory->arena, &inventory->labels,
                str_of(arena_format(inventory->arena, "%s%s", prefix, name)), str_of(value));
}

static bool earns(const element_set *set, const struct marker *marker)
{
    const struct str value = str_of(text_or_empty(set, marker->attribute));
    int64_t number;
    return marker->value ? str_is(value, marker->value) : str_to_int(value, &number) && number > 0;
}

static void label_by_tables(struct inventory *inventory)
{
    for (const struct copied *row = copied; row < copied + ARRAY_LEN(copied); row++) {
        const struct found_feature *feature =
            feature_or_empty(inventory, FORM_ATTRIBUTES, row->feature);
        EACH (element, feature->elements)
            if (!row->only || str_among(str_of(element->name), row->only))
                add(inventory, row->prefix, element->name, element->value);
    }
    for (const struct marker *row = markers; row < markers + ARRAY_LEN(markers); row++) {
        const struct found_feature *feature = feature_or_empty(inventory, row->form, row->feature);
        bool is_earned = earns(&feature->elements, row);
        EACH (instance, feature->instances)
            is_earned = is_earned || earns(instance, row);
        if (is_earned)
            add(inventory, "", row->label, "true");
    }
}

static void label_kernel(struct inventory *inventory)
{
    const element_set *config =
        &feature_or_empty(inventory, FORM_ATTRIBUTES, "kernel.config")->elements;
    const element_set *modules =
        &feature_or_empty(inventory, FORM_FLAGS, "kernel.loadedmodule")->elements;
    EACH (option, *config)
        if (str_among(str_of(option->name), "NO_HZ NO_HZ_IDLE NO_HZ_FULL PREEMPT"))
            add(inventory, "kernel-config.", option->name,
                str_among(str_of(option->value), "y m") ? "true" : option->value);
    if (element_get(modules, "ib_uverbs") && element_get(modules, "rdma_ucm"))
        add(inventory, "", "rdma.available", "true");
}

static void label_devices(struct inventory *inventory)
{
    const struct found_feature *pci = feature_or_empty(inventory, FORM_INSTANCES, "pci.device");
    const struct found_feature *usb = feature_or_empty(inventory, FORM_INSTANCES, "usb.device");
    EACH (device, pci->instances) {
        const struct str class = str_of(text_or_empty(device, "class"));
        /* Display controllers, co-processors and accelerators. */
        if (!str_starts_with(class, "03") && !str_is(class, "0b40") &&
            !str_starts_with(class, "12"))
            continue;
        const char *prefix =
            arena_format(inventory->arena, "pci-%s_%s.", class.at, text_or_empty(device, "vendor"));
        add(inventory, prefix, "present", "true");
        if (element_get(device, "sriov_totalvfs"))
            add(inventory, prefix, "sriov.capable", "true");
    }
    EACH (device, usb->instances) {
        const char *class = text_or_empty(device, "class");
        /* Video, miscellaneous, application-specific and vendor-specific. */
        if (str_among(str_of(class), "0e ef fe ff"))
            add(inventory,
                arena_format(inventory->arena, "usb-%s_%s_%s.", class,
                             text_or_empty(device, "vendor"), text_or_empty(device, "device")),
                "present", "true");
    }
    if (feature_or_empty(inventory, FORM_INSTANCES, "memory.nv")->instances.len)
        add(inventory, "", "memory-nv.present", "true");
}

void inventory_label(struct inventory *inventory)
{
    const struct found_feature *cpu = feature_or_empty(inventory, FORM_FLAGS, "cpu.cpuid");
    const struct found_feature *local = feature_or_empty(inventory, FORM_ATTRIBUTES, "local.label");
    EACH (flag, cpu->elements)
        if (!str_among(str_of(flag->name), unlabelled_cpu_flags))
            add(inventory, "cpu-cpuid.", flag->name, "true");
    label_by_tables(inventory);
    label_kernel(inventory);
    label_devices(inventory);
    /* Last, because they outrank the others. */
    EACH (label, local->elements)
        add(inventory, "", label->name, label->value);
}
