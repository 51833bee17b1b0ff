/* Each command gets the arguments after its name, and prints to `out`. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/terminal.h"

enum exit_code command_plan(struct page *out, int argc, char *const *argv);
enum exit_code command_explain(struct page *out, int argc, char *const *argv);
enum exit_code command_prune(struct page *out, int argc, char *const *argv);
enum exit_code command_webhook(struct page *out, int argc, char *const *argv);
enum exit_code command_run(struct page *out, int argc, char *const *argv);
enum exit_code command_catalog(struct page *out, int argc, char *const *argv);
enum exit_code command_discover(struct page *out, int argc, char *const *argv);

#define OUTPUT_CHOICES "text|wide|json|yaml"

enum output {
    OUTPUT_TEXT,
    OUTPUT_WIDE,
    OUTPUT_JSON,
    OUTPUT_YAML,
};

#endif
