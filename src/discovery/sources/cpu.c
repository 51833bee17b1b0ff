/* How the processors are laid out and set up. It follows cpuid.c, whose flags it reads. */
#include "discovery/sources/processor.h"
#include "discovery/sources/sources.h"

#define CPUS "/sys/bus/cpu/devices"
#define SETTINGS "/sys/devices/system/cpu"

static void read_topology(struct probe *probe)
{
    const name_vec cpus = probe_list(probe, CPUS, MUST_EXIST);
    element_set sockets = {0};
    bool has_siblings = false;
    EACH (cpu, cpus) {
        const char *folder = arena_format(probe->arena, CPUS "/%s/topology", *cpu);
        if (!probe_exists(probe, folder, NULL))
            continue; /* it is offline */
        const char *siblings =
            probe_read(probe, probe_path(probe, folder, "thread_siblings_list"), MUST_EXIST);
        const char *socket =
            probe_read(probe, probe_path(probe, folder, "physical_package_id"), MUST_EXIST);
        if (!siblings || !socket)
            return;
        has_siblings = has_siblings || strpbrk(siblings, ",-");
        element_put(probe->arena, &sockets, str_of(socket), STR(""));
    }
    if (probe->feature->is_partial || !sockets.len)
        return;
    probe_put_bool(probe, "hardware_multithreading", has_siblings);
    probe_put_number(probe, "socket_count", (int64_t)sockets.len);
}

static void read_cstate(struct probe *probe)
{
    const char *driver = probe_read(probe, SETTINGS "/cpuidle/current_driver", MAY_BE_ABSENT);
    int64_t deepest;
    if (chars_equal(driver, "intel_idle") &&
        probe_number(probe, "/sys/module/intel_idle/parameters/max_cstate", MUST_EXIST, &deepest))
        probe_put_bool(probe, "enabled", deepest > 0);
}

/* NULL unless all policies that have a processor agree. */
static const char *common_governor(struct probe *probe)
{
    const name_vec policies = probe_list(probe, SETTINGS "/cpufreq", MAY_BE_ABSENT);
    const char *common = NULL;
    EACH (policy, policies) {
        const char *folder = probe_path(probe, SETTINGS "/cpufreq", *policy);
        const char *cpus =
            probe_read(probe, probe_path(probe, folder, "affected_cpus"), MAY_BE_ABSENT);
        if (chars_equal(cpus, ""))
            continue;
        const char *governor =
            probe_read(probe, probe_path(probe, folder, "scaling_governor"), MAY_BE_ABSENT);
        if (common && governor && !chars_equal(common, governor))
            return NULL;
        common = governor ? governor : common;
    }
    return probe->feature->is_partial ? NULL : common;
}

static void read_pstate(struct probe *probe)
{
    const char *status = probe_read(probe, SETTINGS "/intel_pstate/status", MAY_BE_ABSENT);
    int64_t no_turbo;
    if (!status || chars_equal(status, "off"))
        return;
    probe_put(probe, "status", status);
    if (probe_number(probe, SETTINGS "/intel_pstate/no_turbo", MAY_BE_ABSENT, &no_turbo))
        probe_put_bool(probe, "turbo", !no_turbo);
    if (chars_equal(status, "active"))
        probe_put(probe, "scaling_governor", common_governor(probe));
}

/* The bytes of the enclave page cache. */
static int64_t enclave_memory(void)
{
    int64_t total = 0;
    for (uint32_t section = 2; section < 10 && (cpuid_word(0x12, section, EAX) & 0xf) == 1;
         section++)
        total += (int64_t)(cpuid_word(0x12, section, EDX) & 0xfffff) << 32 |
                 (cpuid_word(0x12, section, ECX) & 0xfffff000);
    return total;
}

static void put_key_count(struct probe *probe, const char *name, const char *resource)
{
    const char *lines = probe_read(probe, "/sys/fs/cgroup/misc.capacity", MAY_BE_ABSENT);
    if (!lines) /* cgroup v1 */
        lines = probe_read(probe, "/sys/fs/cgroup/misc/misc.capacity", MAY_BE_ABSENT);
    for (struct str rest = str_of(lines ? lines : ""); rest.len;) {
        struct str line = str_cut(&rest, '\n');
        int64_t count;
        if (str_is(str_cut(&line, ' '), resource) && str_to_int(str_trim_space(line), &count))
            probe_put_number(probe, name, count);
    }
}

static void read_security(struct probe *probe)
{
    static const struct {
        const char *module;
        const char *parameter; /* and the name of its cgroup resource */
        const char *name;
        const char *count;
    } guests[] = {
        {"kvm_intel", "tdx", "tdx.enabled", "tdx.total_keys"},
        {"kvm_amd", "sev", "sev.enabled", "sev.asids"},
        {"kvm_amd", "sev_es", "sev.es.enabled", "sev.encrypted_state_ids"},
        {"kvm_amd", "sev_snp", "sev.snp.enabled", NULL},
    };
    const element_set *flags = &inventory_find(probe->inventory, FORM_FLAGS, "cpu.cpuid")->elements;
    const int64_t enclaves = element_get(flags, "SGX") ? enclave_memory() : 0;
    if (enclaves) {
        probe_put_bool(probe, "sgx.enabled", true);
        probe_put_number(probe, "sgx.epc", enclaves);
    }
    if (element_get(flags, "TDX_GUEST"))
        probe_put_bool(probe, "tdx.protected", true);
    for (size_t i = 0; i < ARRAY_LEN(guests); i++) {
        const char *path = arena_format(probe->arena, "/sys/module/%s/parameters/%s",
                                        guests[i].module, guests[i].parameter);
        const char *setting = probe_read(probe, path, MAY_BE_ABSENT);
        if (!setting || !str_among(str_of(setting), "Y 1"))
            continue;
        probe_put_bool(probe, guests[i].name, true);
        if (guests[i].count)
            put_key_count(probe, guests[i].count, guests[i].parameter);
    }
}

/* Speed Select raises the base frequency of some cores above the nominal one. */
static void read_speed_select(struct probe *probe)
{
    const int64_t nominal_mhz = cpuid_word(0x16, 0, EAX) & 0xffff;
    if (!nominal_mhz)
        return;
    const name_vec cpus = probe_list(probe, CPUS, MUST_EXIST);
    EACH (cpu, cpus) {
        const char *path = arena_format(probe->arena, CPUS "/%s/cpufreq/base_frequency", *cpu);
        int64_t khz;
        if (probe_number(probe, path, MAY_BE_ABSENT, &khz) && khz / 1000 > nominal_mhz)
            probe_put_bool(probe, "bf.enabled", true);
    }
}

static void read_resource_director(struct probe *probe)
{
    const bool monitors = cpuid_bit(7, 0, EBX, 12) && cpuid_bit(0xf, 0, EDX, 1);
    const uint32_t events = monitors ? cpuid_word(0xf, 1, EDX) : 0;
    const uint32_t shares = cpuid_bit(7, 0, EBX, 15) ? cpuid_word(0x10, 0, EBX) : 0;
    const struct {
        const char *name;
        bool is_there;
    } abilities[] = {
        {"RDTMON", monitors},    {"RDTCMT", events & 1},  {"RDTMBM", (events & 6) == 6},
        {"RDTL3CA", shares & 2}, {"RDTL2CA", shares & 4}, {"RDTMBA", shares & 8},
    };
    int64_t classes;
    for (size_t i = 0; i < ARRAY_LEN(abilities); i++)
        if (abilities[i].is_there)
            probe_put_bool(probe, abilities[i].name, true);
    /* The default group takes one class. */
    if (shares & 2 &&
        probe_number(probe, "/sys/fs/resctrl/info/L3/num_closids", MAY_BE_ABSENT, &classes) &&
        classes > 0)
        probe_put_number(probe, "RDTL3CA_NUM_CLOSID", classes - 1);
}

static void read_coprocessor(struct probe *probe)
{
    if (probe_exists(probe, "/sys/devices/vio/ibm,compression-v1/nx_gzip_caps", NULL))
        probe_put_bool(probe, "nx_gzip", true);
}

void discover_cpu(struct probe *probe)
{
    static const struct {
        const char *name;
        void (*read)(struct probe *probe);
    } features[] = {
        {"cpu.topology", read_topology},       {"cpu.cstate", read_cstate},
        {"cpu.pstate", read_pstate},           {"cpu.security", read_security},
        {"cpu.sst", read_speed_select},        {"cpu.rdt", read_resource_director},
        {"cpu.coprocessor", read_coprocessor},
    };
    for (size_t i = 0; i < ARRAY_LEN(features); i++) {
        probe_begin(probe, FORM_ATTRIBUTES, features[i].name);
        features[i].read(probe);
    }
}
