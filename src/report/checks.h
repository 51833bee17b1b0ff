/* What a plan must meet to pass as a gate in CI. */
#ifndef REPORT_CHECKS_H
#define REPORT_CHECKS_H

#include "report/notes.h"

#define FAIL_ON_CHOICES "unplaced,warnings"
#define NO_MAX_COST (-1)

enum fail_on {
    FAIL_ON_UNPLACED = 1 << 0,
    FAIL_ON_WARNINGS = 1 << 1,
};

struct checks {
    uint32_t fail_on;
    money max_cost;
    money max_increase;
};

static inline bool checks_limit_cost(struct checks checks)
{
    return checks.max_cost != NO_MAX_COST || checks.max_increase != NO_MAX_COST;
}

/* A sentence for each check that fails. They hold no text of the user's. Costs are those of
 * `unsaved`, the plan without savings. */
note_vec failed_checks(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                       const struct plan *unsaved, struct checks checks);

#endif
