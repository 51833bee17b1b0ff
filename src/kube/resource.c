#include "kube/resource.h"

const char *url_escape(struct arena *arena, const char *chars)
{
    struct text text = {.arena = arena};
    for (const char *c = chars; *c; c++) {
        if (is_digit(*c) || ((*c | 32) >= 'a' && (*c | 32) <= 'z') || strchr("-._~", *c))
            text_add(&text, (struct str){c, 1});
        else
            text_format(&text, "%%%02X", (unsigned char)*c);
    }
    return text_chars(&text);
}

const char *group_path(struct arena *arena, struct str version)
{
    return arena_format(arena, "/%s/%.*s", memchr(version.at, '/', version.len) ? "apis" : "api",
                        STR_ARG(version));
}

const char *resource_path_at(struct arena *arena, const struct resource *resource,
                             struct str version, const char *namespace, const char *name)
{
    struct text path = {.arena = arena};
    text_add(&path, str_of(group_path(arena, version)));
    if (namespace)
        text_format(&path, "/namespaces/%s", url_escape(arena, namespace));
    text_format(&path, "/%s", resource->plural);
    if (name)
        text_format(&path, "/%s", url_escape(arena, name));
    return text_chars(&path);
}

const char *resource_path(struct arena *arena, const struct resource *resource,
                          const char *namespace, const char *name)
{
    struct str versions = str_of(resource->versions);
    return resource_path_at(arena, resource, str_cut(&versions, ' '), namespace, name);
}
