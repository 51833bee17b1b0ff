/* The flags that say what a good plan is. `plan`, `explain` and `run` share them. */
#ifndef CLI_POLICY_FLAGS_H
#define CLI_POLICY_FLAGS_H

#include "cli/flags.h"
#include "kube/config.h"
#include "model/policy.h"
#include "model/resolve.h"

/* Set the first two. It must not move. */
struct policy_flags {
    struct policy *policy;
    struct resolve_options *resolve;
    struct arena *arena; /* the command line's */
    word_vec discounts;
    word_vec movable_owners;
    word_vec dedicated;
    word_vec exempt;
    bool is_strict;
    bool no_replace;
    bool no_preempt;
};

void policy_flags_add(struct command_line *line, struct policy_flags *flags);

/* Checks them, and completes the policy. */
MUST_USE bool policy_flags_apply(const struct policy_flags *flags, struct error *err);

/* --discount, which `policy_flags_add` includes. */
struct flag discount_flag(word_vec *words);
MUST_USE bool discounts_parse(struct arena *arena, word_vec words, discount_list *list,
                              struct error *err);

/* --dedicate and its kin, which `policy_flags_add` includes. */
void dedication_flags_add(struct command_line *line, struct policy_flags *flags);

/* The Dedication that they amount to, as JSON, which is also added to `cluster`; or NULL for none.
 */
MUST_USE bool dedication_flags_apply(const struct policy_flags *flags, struct cluster *cluster,
                                     const char **json, struct error *err);

/* --kubeconfig and --context. */
void cluster_flags_add(struct command_line *line, struct kube_choice *choice);

#endif
