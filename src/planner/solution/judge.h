/* Whether a solution's recent changes are legal, and whether they are an improvement. */
#ifndef PLANNER_SOLUTION_JUDGE_H
#define PLANNER_SOLUTION_JUDGE_H

#include "planner/solution/solution.h"

/* Whether the changes since `mark` leave every order-dependent rule that they touch settled, and
 * break no gang. */
bool changes_settled(struct solution *solution, size_t mark);

/* Positive if, at the first rank where the changes since `mark` make a difference, more pending
 * pods are placed; negative if fewer. */
int placement_gain(struct solution *solution, size_t mark);

/* Negative if `a` is better. */
int score_compare(struct score a, struct score b);

/* Lifts pods until the spread and affinity that look-ahead took on credit hold. Returns whether it
 * lifted any. */
bool lift_unsettled(struct solution *solution);

#endif
