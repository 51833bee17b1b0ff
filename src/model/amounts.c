#include "model/amounts.h"

#include <inttypes.h>

int64_t amount_of(amount_list amounts, sym resource)
{
    EACH (amount, amounts)
        if (amount->resource == resource)
            return amount->value;
    return 0;
}

int64_t *amount_slot(struct arena *arena, amount_vec *amounts, sym resource)
{
    size_t i = amounts->len;
    while (i > 0 && amounts->at[i - 1].resource >= resource)
        i--;
    if (i == amounts->len || amounts->at[i].resource != resource) {
        PUSH(arena, *amounts, (struct amount){0});
        memmove(&amounts->at[i + 1], &amounts->at[i], (amounts->len - 1 - i) * sizeof *amounts->at);
        amounts->at[i] = (struct amount){.resource = resource};
    }
    return &amounts->at[i].value;
}

const char *amount_format(struct arena *arena, sym resource, int64_t value)
{
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti"}, *const decimal[] = {
                                                                          "", "k", "M", "G", "T"};
    if (resource == SYM_CPU)
        return value % 1000 ? arena_format(arena, "%" PRId64 "m", value)
                            : arena_format(arena, "%" PRId64, value / 1000);
    const bool bytes = resource == SYM_MEMORY || resource == SYM_STORAGE;
    const int64_t step = value % 1000000 == 0 && value % (1 << 20) != 0 ? 1000 : 1024;
    size_t unit = 0;
    for (; value && value % step == 0 && unit + 1 < ARRAY_LEN(binary) &&
           (bytes || value >= 1 << 20 || unit);
         unit++)
        value /= step;
    return arena_format(arena, "%" PRId64 "%s", value, step == 1000 ? decimal[unit] : binary[unit]);
}

bool resource_is_accelerator(struct str name)
{
    static const char *const marks[] = {"gpu",    "/mig-", "/neuron", "/tpu",
                                        "/gaudi", "fpga",  "/npu",    "/Ascend"};
    for (size_t i = 0; i < ARRAY_LEN(marks); i++)
        if (memmem(name.at, name.len, marks[i], strlen(marks[i])))
            return true;
    return false;
}
