/* Guesses at what a text is, once it has failed to be read as objects. */
#ifndef DOC_HINTS_H
#define DOC_HINTS_H

#include "base/str.h"

/* If `start` begins output of kubectl that is meant for people, says what to run. Else NULL. */
const char *hint_for_start(struct str start);

/* The likely cause of a YAML error on `line`, or NULL. */
const char *hint_for_line(struct str line);

#endif
