/* Each adds the features of one domain. */
#ifndef DISCOVERY_SOURCES_SOURCES_H
#define DISCOVERY_SOURCES_SOURCES_H

#include "discovery/discover.h"
#include "discovery/probe.h"

void discover_cpuid(struct probe *probe);
void discover_cpu(struct probe *probe);
void discover_kernel(struct probe *probe);
void discover_memory(struct probe *probe);
void discover_network(struct probe *probe);
void discover_pci(struct probe *probe);
void discover_usb(struct probe *probe);
void discover_storage(struct probe *probe);
void discover_system(struct probe *probe, const char *node_name);
void discover_local(struct inventory *inventory, const struct host *host, int64_t now);

/* Takes the leading digits off `rest`. */
static inline struct str take_digits(struct str *rest)
{
    struct str digits = {rest->at, 0};
    while (digits.len < rest->len && is_digit(rest->at[digits.len]))
        digits.len++;
    *rest = (struct str){rest->at + digits.len, rest->len - digits.len};
    return digits;
}

/* Takes a dot and the digits after it off `rest`, if it begins so, and returns the digits. */
static inline struct str take_dotted_digits(struct str *rest)
{
    if (rest->len < 2 || rest->at[0] != '.' || !is_digit(rest->at[1]))
        return STR("");
    *rest = (struct str){rest->at + 1, rest->len - 1};
    return take_digits(rest);
}

/* `text` without any of `quotes` at its ends. */
static inline struct str unquoted(struct str text, const char *quotes)
{
    while (text.len && strchr(quotes, text.at[0]))
        text = (struct str){text.at + 1, text.len - 1};
    while (text.len && strchr(quotes, text.at[text.len - 1]))
        text.len--;
    return text;
}

#endif
