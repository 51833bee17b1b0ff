/* Telling text that is safe to show from bytes that a terminal would obey. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/str.h"

#define UTF8_INVALID UINT32_MAX

/* Takes one character off a non-empty `rest`. A malformed byte is taken alone, as UTF8_INVALID. */
uint32_t utf8_take(struct str *rest);

/* Control characters, and those that reorder or break a line. */
bool utf8_is_control(uint32_t code);

/* `chars` with controls and malformed bytes spelled as escapes. */
const char *utf8_printable(struct arena *arena, const char *chars);

#endif
