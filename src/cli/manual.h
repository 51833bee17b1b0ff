/* The parts of the man page and of docs/reference.md that follow from the code. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "cli/commands.h"
#include "cli/flags.h"

/* `words` is "man" for the commands in roff, or "markdown" for the metrics and the commands. */
enum exit_code print_manual(struct page *out, command_list commands, word_vec words);

#endif
