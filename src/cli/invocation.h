/* One program answers to three names: stowage, kubectl-stowage and kubectl_complete-stowage. */
#ifndef CLI_INVOCATION_H
#define CLI_INVOCATION_H

#include "cli/flags.h"

/* What the user types before a command: "stowage" or "kubectl stowage". */
const char *invoked_as(void);

/* Whether kubectl has run it to complete the plugin's arguments. */
bool invoked_to_complete(void);

/* Prints `usage`, with `invoked_as` in each line that shows a command. */
void print_usage(FILE *out, const char *usage);

/* As in kubectl, --kubeconfig and --context may precede the command. Moves them behind it. */
word_vec command_first(struct arena *arena, word_vec words);

#endif
