/* The bytes of a file, inflated if it is gzipped. */
#ifndef DOC_GUNZIP_H
#define DOC_GUNZIP_H

#include "base/error.h"

struct gunzip;

/* `fd` stays the caller's, and must stay open. */
struct gunzip *gunzip_new(int fd);
void gunzip_free(struct gunzip *gunzip);

/* Fills `into`, unless the file ends first. `*got` is set on failure too. Gzip members that are
 * joined read as one text, and anything else after a member is an error. */
MUST_USE bool gunzip_read(struct gunzip *gunzip, char *into, size_t room, size_t *got,
                          struct error *err);

#endif
