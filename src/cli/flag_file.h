/* Flags from a YAML or JSON file: a map from each flag's long name to its value. */
#ifndef CLI_FLAG_FILE_H
#define CLI_FLAG_FILE_H

#include "cli/flags.h"

/* Sets the flags that the command line has not. */
MUST_USE bool flag_file_apply(struct command_line *line, const char *path, struct error *err);

#endif
