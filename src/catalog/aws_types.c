/* aws ec2 describe-instance-types and describe-instance-type-offerings. The labels and resources
 * are those that Karpenter gives a node. */
#include <math.h>

#include "catalog/records.h"

#define AWS "karpenter.k8s.aws/instance-"

struct reading {
    struct import *import;
    struct decoder *d;
    struct shape shape;
};

static int32_t get_count(struct decoder *d, const struct value *parent, const char *key)
{
    return get_int(d, parent, key, (struct int_range){0, MOST_COUNT, 0});
}

static void label(struct reading *reading, const char *key, struct str value)
{
    shape_label(reading->import, &reading->shape, key, value);
}

static void label_truth(struct reading *reading, const char *key, bool truth)
{
    label(reading, key, truth ? STR("true") : STR("false"));
}

/* "Radeon Pro V520" becomes radeon-pro-v520. */
static void label_words(struct reading *reading, const char *key, struct str words)
{
    struct text joined = {.arena = reading->d->scratch};
    while (words.len) {
        text_separate(&joined, "-");
        text_add(&joined, str_lower(joined.arena, str_cut(&words, ' ')));
    }
    label(reading, key, (struct str){joined.at, joined.len});
}

/* Nothing for 0, which is also what an absent figure reads as. */
static void label_figure(struct reading *reading, const char *key, double figure)
{
    if (figure > 0)
        shape_label_number(reading->import, &reading->shape, key, llround(figure));
}

static double get_figure(struct decoder *d, const struct value *parent, const char *key)
{
    return get_number(d, parent, key, 1e9);
}

/* g4dn.8xlarge is of category g and generation 4; u-6tb1.metal of category u and generation 1. */
static void label_name(struct reading *reading, struct str name)
{
    const struct str family = str_cut(&name, '.');
    const char *at = str_chars(reading->d->scratch, family);
    const size_t letters = strspn(at, "abcdefghijklmnopqrstuvwxyz");
    const char *terabytes = at[letters] == '-' ? strstr(at, "tb") : NULL;
    const char *generation = terabytes ? terabytes + strlen("tb") : at + letters;
    label(reading, AWS "category", (struct str){at, letters});
    label(reading, AWS "generation", (struct str){generation, strspn(generation, "0123456789")});
    label(reading, AWS "family", family);
    label(reading, AWS "size", name);
    label_truth(reading, AWS "capability-flex", str_ends_with(family, "-flex"));
    reading->shape.family = fact_key(reading->import, family);
}

/* Each interface of the default card keeps one address, and two pods use the host's. */
static void read_network(struct reading *reading, const struct value *network)
{
    struct decoder *d = reading->d;
    const value_list cards = get_maps(d, network, "NetworkCards");
    int64_t interfaces = record_count(d, network, "MaximumNetworkInterfaces", MOST_COUNT);
    double gigabits = 0;
    EACH (card, cards) {
        gigabits += get_figure(d, card, "BaselineBandwidthInGbps");
        if (get_count(d, card, "NetworkCardIndex") ==
            get_count(d, network, "DefaultNetworkCardIndex"))
            interfaces = record_count(d, card, "MaximumNetworkInterfaces", MOST_COUNT);
    }
    reading->shape.hardware.pods =
        interfaces * (record_count(d, network, "Ipv4AddressesPerInterface", MOST_COUNT) - 1) + 2;
    label_figure(reading, AWS "network-bandwidth", MIN(gigabits, 1e9) * 1000);
    label_truth(reading, AWS "encryption-in-transit-supported",
                get_bool(d, network, "EncryptionInTransitSupported"));
    shape_add_devices(reading->import, &reading->shape, "vpc.amazonaws.com/efa",
                      get_count(d, get_map(d, network, "EfaInfo"), "MaximumEfaInterfaces"));
}

static void read_storage(struct reading *reading, const struct value *record)
{
    struct decoder *d = reading->d;
    const struct value *local = get_map(d, record, "InstanceStorageInfo"),
                       *ebs = get_map(d, record, "EbsInfo");
    if (!str_is(get_str(d, local, "NvmeSupport"), "unsupported"))
        label_figure(reading, AWS "local-nvme", get_figure(d, local, "TotalSizeInGB"));
    if (str_is(get_str(d, ebs, "EbsOptimizedSupport"), "default"))
        label_figure(reading, AWS "ebs-bandwidth",
                     get_figure(d, get_map(d, ebs, "EbsOptimizedInfo"), "MaximumBandwidthInMbps"));
}

static void read_gpus(struct reading *reading, value_list gpus)
{
    struct decoder *d = reading->d;
    EACH (gpu, gpus) {
        const struct str maker = get_str(d, gpu, "Manufacturer");
        const int32_t count = get_count(d, gpu, "Count");
        const char *resource = str_is(maker, "NVIDIA")   ? "nvidia.com/gpu"
                               : str_is(maker, "AMD")    ? "amd.com/gpu"
                               : str_is(maker, "Habana") ? "habana.ai/gaudi"
                                                         : NULL;
        if (resource && count)
            shape_add_devices(reading->import, &reading->shape, resource, count);
        else
            decode_warn(d, gpu, "is left out: it is part of a GPU, or of an unknown maker");
        if (gpus.len > 1)
            continue;
        label_words(reading, AWS "gpu-name", get_str(d, gpu, "Name"));
        label_words(reading, AWS "gpu-manufacturer", maker);
        shape_label_number(reading->import, &reading->shape, AWS "gpu-count", count);
        label_figure(reading, AWS "gpu-memory",
                     get_figure(d, get_map(d, gpu, "MemoryInfo"), "SizeInMiB"));
    }
}

static void read_accelerators(struct reading *reading, const struct value *record)
{
    struct decoder *d = reading->d;
    const value_list neurons = get_maps(d, get_map(d, record, "NeuronInfo"), "NeuronDevices"),
                     others = get_maps(d, get_map(d, record, "InferenceAcceleratorInfo"),
                                       "Accelerators"),
                     named = neurons.len ? neurons : others;
    EACH (device, neurons) {
        const int64_t count = get_count(d, device, "Count");
        shape_add_devices(reading->import, &reading->shape, "aws.amazon.com/neuron", count);
        shape_add_devices(reading->import, &reading->shape, "aws.amazon.com/neuroncore",
                          count * get_count(d, get_map(d, device, "CoreInfo"), "Count"));
    }
    if (named.len != 1)
        return;
    label_words(reading, AWS "accelerator-name", get_str(d, named.at, "Name"));
    label_words(reading, AWS "accelerator-manufacturer",
                neurons.len ? STR("aws") : get_str(d, named.at, "Manufacturer"));
    label_figure(reading, AWS "accelerator-count", get_count(d, named.at, "Count"));
}

void read_aws_type(struct import *import, struct decoder *d, const struct value *record)
{
    const struct str name = record_name(d, record, "InstanceType");
    const struct value *processor = record_map(d, record, "ProcessorInfo");
    struct reading reading = {import, d, {.name = d->key.name, .vendor = VENDOR_AWS}};
    struct hardware *hardware = &reading.shape.hardware;
    const int64_t cpus =
        record_count(d, record_map(d, record, "VCpuInfo"), "DefaultVCpus", MOST_CPUS);
    hardware->millicores = 1000 * cpus;
    hardware->mib = record_count(d, record_map(d, record, "MemoryInfo"), "SizeInMiB", MOST_MIB);
    hardware->is_arm = record_lists(d, processor, "SupportedArchitectures", STR("arm64"));
    if (!hardware->is_arm && !record_lists(d, processor, "SupportedArchitectures", STR("x86_64"))) {
        fact_skip(import, name, "it runs no 64-bit Linux");
        return;
    }
    if (value_get(record, "SupportedUsageClasses")) {
        reading.shape.lacks_spot = !record_lists(d, record, "SupportedUsageClasses", STR("spot"));
        reading.shape.lacks_on_demand =
            !record_lists(d, record, "SupportedUsageClasses", STR("on-demand"));
    }
    label_name(&reading, name);
    label_figure(&reading, AWS "cpu", (double)cpus);
    label_figure(&reading, AWS "memory", (double)hardware->mib);
    label_words(&reading, AWS "cpu-manufacturer", get_str(d, processor, "Manufacturer"));
    label_figure(&reading, AWS "cpu-sustained-clock-speed-mhz",
                 1000 * get_figure(d, processor, "SustainedClockSpeedInGhz"));
    label(&reading, AWS "hypervisor", get_str(d, record, "Hypervisor"));
    label(&reading, AWS "tenancy", STR("default"));
    read_network(&reading, record_map(d, record, "NetworkInfo"));
    read_storage(&reading, record);
    read_gpus(&reading, get_maps(d, get_map(d, record, "GpuInfo"), "Gpus"));
    read_accelerators(&reading, record);
    fact_add_shape(import, &reading.shape);
}

void read_aws_offering(struct import *import, struct decoder *d, const struct value *record)
{
    const struct str name = record_name(d, record, "InstanceType"),
                     kind = get_str(d, record, "LocationType"),
                     place = get_str(d, record, "Location");
    /* A region's name and a zone's ID end in a digit. */
    if (kind.len ? !str_is(kind, "availability-zone")
                 : !place.len || is_digit(place.at[place.len - 1])) {
        fact_skip(import, name,
                  "its offering names no zone: use --location-type availability-zone");
        return;
    }
    const struct zone zone = zone_named(import, VENDOR_AWS, record_name(d, record, "Location"));
    fact_list_zone(import, VENDOR_AWS, fact_key(import, name), zone);
}
