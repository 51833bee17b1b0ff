#include "catalog/columns.h"

/* Without units and punctuation, and with "price" for its synonyms. */
static const struct {
    const char *plain;
    const char *vague;
} spellings[COLUMN_COUNT] = {
    [COLUMN_NAME] =
        {"instancetype machinetype servertype nodetype vmsize apiname instancename typename",
         "name type instance machine sku size flavor flavour model plan server"},
    [COLUMN_FAMILY] = {"family machinefamily", "series instancefamily"},
    [COLUMN_ARCH] = {"arch architecture cpuarchitecture", ""},
    [COLUMN_OS] = {"os operatingsystem", ""},
    [COLUMN_LABELS] = {"labels", ""},
    [COLUMN_ZONE] = {"zone zones availabilityzone availabilityzones az", ""},
    [COLUMN_REGION] = {"region regioncode", "location"},
    [COLUMN_CAPACITY_TYPE] = {"capacitytype purchaseoption lifecycle", "market"},
    [COLUMN_CURRENCY] = {"currency currencycode", ""},
    [COLUMN_CPU] = {"cpu cpus vcpu vcpus cpucount vcpucount guestcpus", "cores cpucores"},
    [COLUMN_MEMORY] = {"memory mem ram instancememory", ""},
    [COLUMN_GPUS] = {"gpus gpucount nvidiacomgpu", "gpu"},
    [COLUMN_PODS] = {"pods maxpods podlimit", ""},
    [COLUMN_DISK] = {"disk disksize ephemeralstorage", ""},
    [COLUMN_ALLOCATABLE_CPU] = {"allocatablecpu allocatablecpus", ""},
    [COLUMN_ALLOCATABLE_MEMORY] = {"allocatablememory", ""},
    [COLUMN_INTERRUPTION_RATE] = {"interruptionrate interruptions", ""},
    [COLUMN_PRICE] = {"price ondemand ondemandprice priceondemand", ""},
    [COLUMN_CPU_PRICE] = {"cpuprice vcpuprice pricecpu pricevcpu", ""},
    [COLUMN_MEMORY_PRICE] = {"memoryprice ramprice pricememory priceram", ""},
    [COLUMN_GPU_PRICE] = {"gpuprice pricegpu", ""},
    [COLUMN_SPOT_PRICE] = {"spotprice pricespot preemptibleprice", "spot preemptible"},
    [COLUMN_SPOT_CPU_PRICE] = {"spotcpuprice spotvcpuprice spotpricecpu spotpricevcpu", ""},
    [COLUMN_SPOT_MEMORY_PRICE] = {"spotmemoryprice spotramprice spotpricememory spotpriceram", ""},
    [COLUMN_SPOT_GPU_PRICE] = {"spotgpuprice spotpricegpu", ""},
};

bool column_suits(enum column column, const struct units *units)
{
    const bool is_cores = column == COLUMN_CPU || column == COLUMN_ALLOCATABLE_CPU;
    const bool is_by_core = column == COLUMN_CPU_PRICE || column == COLUMN_SPOT_CPU_PRICE;
    const bool is_bytes = column == COLUMN_MEMORY || column == COLUMN_ALLOCATABLE_MEMORY ||
                          column == COLUMN_DISK || column == COLUMN_MEMORY_PRICE ||
                          column == COLUMN_SPOT_MEMORY_PRICE;
    const bool is_price = column >= COLUMN_PRICE, is_share = column == COLUMN_INTERRUPTION_RATE;
    /* Millicores have the "m" of megabytes, and interruptions are counted by the month. */
    return (!units->currency || is_price) &&
           (units->hours == 0 || is_price || (is_share && units->hours == HOURS_A_MONTH)) &&
           (units->mib == 0 || is_bytes || is_cores) && (!units->is_percent || is_share) &&
           (!units->names_cores || is_cores || is_by_core);
}

static bool look_up(struct str word, struct heading *heading)
{
    for (heading->column = 0; heading->column < COLUMN_COUNT; heading->column++) {
        heading->is_vague = word.len && str_among(word, spellings[heading->column].vague);
        if (heading->is_vague || str_among(word, spellings[heading->column].plain))
            return true;
    }
    return false;
}

/* "memoryGiB" and "hourlyprice" have no sign between their words, so units are cut off the ends. */
static bool look_up_joined(struct str word, size_t most_units, struct heading *heading)
{
    enum {
        SHORTEST_UNIT = 2,
        LONGEST_HEADING = 32
    };
    if (look_up(word, heading))
        return true;
    for (size_t len = SHORTEST_UNIT; most_units && len < word.len && word.len <= LONGEST_HEADING;
         len++) {
        const struct str cuts[][2] = {{{word.at + word.len - len, len}, {word.at, word.len - len}},
                                      {{word.at, len}, {word.at + len, word.len - len}}};
        for (size_t i = 0; i < ARRAY_LEN(cuts); i++) {
            struct heading trial = *heading;
            if (units_add(&trial.units, cuts[i][0]) &&
                look_up_joined(cuts[i][1], most_units - 1, &trial)) {
                *heading = trial;
                return true;
            }
        }
    }
    return false;
}

struct heading heading_parse(struct arena *arena, struct str text)
{
    const word_list words = words_of(arena, text);
    struct heading heading = {.column = COLUMN_COUNT};
    struct text joined = {.arena = arena};
    EACH (word, words) {
        if (str_among(*word, "cost prices") ||
            (str_is(*word, "rate") && !strstr(text_chars(&joined), "interruption")))
            text_add(&joined, STR("price"));
        else if (!units_add(&heading.units, *word))
            text_add(&joined, *word);
    }
    /* "$/hour" and "Monthly" are prices, and "Price per GiB" is memory's. */
    if (!joined.len && heading.units.hours > 0)
        text_add(&joined, STR("price"));
    if (heading.units.mib > 0 && str_among((struct str){joined.at, joined.len}, "price spotprice"))
        text_add(&joined, STR("memory"));
    look_up_joined((struct str){text_chars(&joined), joined.len}, 3, &heading);
    /* "GPU (GB)" is no count of GPUs, and "Spot %" no price. */
    if (heading.column >= COLUMN_CPU && !column_suits(heading.column, &heading.units))
        heading.column = COLUMN_COUNT;
    heading.is_vague |= heading.units.hours > 1;
    return heading;
}
