/* Numbers as people and spreadsheets write them: "1.234,50 €", "$0.096/hr", "16 GiB". */
#ifndef CATALOG_FIGURES_H
#define CATALOG_FIGURES_H

#include "catalog/import.h"

/* What the words and signs beside a number, or in its column's heading, say. Zero for nothing. */
struct units {
    double mib;   /* in one of them */
    double hours; /* that a price is for */
    bool is_percent;
    bool names_cores;     /* as "4 vCPUs" and "0.03/core" do */
    const char *currency; /* its code */
};

struct figure {
    /* By the decimal mark. They differ only for the likes of 1.234 and 1,234. */
    double value[DECIMAL_UNKNOWN];
    enum decimal_mark shows; /* the mark that this figure proves to be in use */
    struct units units;
};

typedef VEC(struct str) word_list;

/* In lower case. A currency's sign and % are words; other signs only part them. */
word_list words_of(struct arena *arena, struct str text);

/* False if the word is neither a unit nor filler, such as "per"; or if it is a second period, as in
 * "hourly price (annual)". */
bool units_add(struct units *units, struct str word);

/* False unless the cell is one number, 0 or more, with nothing but units around it. */
MUST_USE bool figure_parse(struct arena *arena, struct str cell, struct figure *figure);

#endif
