/* What the subcommands of `stowage catalog` share. */
#ifndef CLI_CATALOG_H
#define CLI_CATALOG_H

#include "cli/commands.h"
#include "model/cluster.h"

/* `argv` is that of `command_catalog`. */
enum exit_code catalog_import(struct page *out, int argc, char *const *argv);

/* A table, or InstanceTypes. */
void catalog_print(struct page *out, enum output output, const struct cluster *cluster,
                   id_vec types);

/* The cluster's warnings, on stderr. */
void catalog_warn(const struct cluster *cluster);

#endif
