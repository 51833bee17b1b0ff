/* Finds vendors' records in JSON, one at a time: a price list can run to gigabytes. */
#ifndef CATALOG_JSON_FILE_H
#define CATALOG_JSON_FILE_H

#include "catalog/facts.h"
#include "doc/source.h"

/* Takes any number of pages, lists of records or pages, and single records. */
MUST_USE bool json_file_read(struct import *import, struct source *source, struct error *err);

#endif
