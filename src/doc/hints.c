#include "doc/hints.h"

static bool holds(struct str text, const char *part)
{
    return text.len && memmem(text.at, text.len, part, strlen(part));
}

const char *hint_for_start(struct str start)
{
    if (str_starts_with(start, "NAME ") || str_starts_with(start, "NAMESPACE "))
        return "this is a table from kubectl get: add -o json";
    if (str_starts_with(start, "Name:  "))
        return "this is from kubectl describe: use kubectl get with -o json";
    return NULL;
}

const char *hint_for_line(struct str line)
{
    const struct str text = str_trim(line);
    if (str_starts_with(text, "\t"))
        return "indent with spaces, not tabs";
    if (str_starts_with(text, "```"))
        return "remove the Markdown fence";
    if (str_starts_with(text, "==== START logs"))
        return "run kubectl cluster-info dump with -o json or --output-directory";
    if (str_starts_with(text, "//") || str_starts_with(text, "/*"))
        return "JSON has no comments, and those of YAML start with #";
    if (holds(text, "{{"))
        return "is this a template that has not been rendered?";
    if (holds(text, "\xc2\xa0"))
        return "the line has a no-break space";
    return NULL;
}
