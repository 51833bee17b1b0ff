/* Completes a command line, for the shells' scripts and for kubectl. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include "cli/commands.h"
#include "cli/flags.h"

/* `words` follow the program's name, and the last is the one being typed. Answers as kubectl asks
 * of a plugin: a line for each candidate, with any description after a tab, then ":DIRECTIVE".
 * After "--flag=", a candidate is the value alone. */
enum exit_code suggest(struct page *out, command_list commands, word_vec words);

#endif
