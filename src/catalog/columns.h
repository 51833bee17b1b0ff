/* What a table's headings mean. */
#ifndef CATALOG_COLUMNS_H
#define CATALOG_COLUMNS_H

#include "catalog/figures.h"

enum column {
    COLUMN_NAME,
    COLUMN_FAMILY,
    COLUMN_ARCH,
    COLUMN_OS,
    COLUMN_LABELS,
    COLUMN_ZONE,
    COLUMN_REGION,
    COLUMN_CAPACITY_TYPE,
    COLUMN_CURRENCY,
    /* These hold numbers. */
    COLUMN_CPU,
    COLUMN_MEMORY,
    COLUMN_GPUS,
    COLUMN_PODS,
    COLUMN_DISK,
    COLUMN_ALLOCATABLE_CPU,
    COLUMN_ALLOCATABLE_MEMORY,
    COLUMN_INTERRUPTION_RATE,
    /* And these, prices. */
    COLUMN_PRICE,
    COLUMN_CPU_PRICE,
    COLUMN_MEMORY_PRICE,
    COLUMN_GPU_PRICE,
    COLUMN_SPOT_PRICE,
    COLUMN_SPOT_CPU_PRICE,
    COLUMN_SPOT_MEMORY_PRICE,
    COLUMN_SPOT_GPU_PRICE,
    COLUMN_COUNT,
};

struct heading {
    enum column column; /* COLUMN_COUNT if it is not understood */
    struct units units;
    bool is_vague; /* as "type" is: a plainer heading for the same column outranks it */
};

/* Whether a number with these units can be what the column holds. */
bool column_suits(enum column column, const struct units *units);

/* Letter case, spaces and punctuation do not matter. */
struct heading heading_parse(struct arena *arena, struct str text);

#endif
