/* A command's --help, read back as data. Completion and the manual know nothing else of a command,
 * so they cannot fall behind it. */
#ifndef CLI_SYNOPSIS_H
#define CLI_SYNOPSIS_H

#include "cli/commands.h"
#include "cli/flags.h"

struct synopsis {
    const char *name;         /* "catalog", or "catalog list" */
    const char *usage;        /* all that precedes the flags */
    VEC(word_vec) forms;      /* the operands of each usage line: "list", "[PATTERN...]" */
    struct command_line line; /* its flags have no `value`, and cannot be set */
};

/* `subcommand` may be NULL. */
struct synopsis synopsis_read(struct arena *arena, const struct command *command,
                              const char *subcommand);

/* The first words of its forms that are to be typed as they stand. */
word_vec synopsis_subcommands(const struct synopsis *synopsis);

/* "list" is; "PATH" and "a|b" are not. */
bool is_literal(struct str word);

#endif
