/* Reads what -f names: files, folders and standard input. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/flags.h"
#include "model/decode/load.h"

/* Fails if any path is empty, or if all together hold no object. */
MUST_USE bool read_inputs(struct loader loader, word_vec paths, struct error *err);

/* The same, for any sink. */
MUST_USE bool read_paths(word_vec paths, struct document_sink sink, struct error *err);

#endif
