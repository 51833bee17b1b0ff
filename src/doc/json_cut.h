/* Finds where JSON values end, without parsing them. Errors name the line. */
#ifndef DOC_JSON_CUT_H
#define DOC_JSON_CUT_H

#include "doc/source.h"

/* Skips white space, and returns the next byte or -1. */
int json_next_token(struct source *source);

/* The text of the next value, which stays unread. It lives until the window moves. */
MUST_USE bool json_measure_value(struct source *source, struct str *text, struct error *err);

/* Takes an opening bracket. If the closing one follows, takes that too and returns true. */
bool json_take_opener(struct source *source, char closer);

/* After an element: takes the comma, or the bracket and sets `*ended`. */
MUST_USE bool json_take_separator(struct source *source, char closer, bool *ended,
                                  struct error *err);

/* Both return false. The first blames truncation instead if the text has ended. */
bool json_fail(struct source *source, const char *why, struct error *err);
bool json_fail_for_size(struct source *source, struct error *err);

#endif
