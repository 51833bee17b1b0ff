#include "model/disruption/safeguard.h"

const char *safeguard_name(struct arena *arena, safeguards one)
{
    struct str names = STR(SAFEGUARD_NAMES);
    if (one == SAFEGUARDS_ALL)
        return "all";
    for (; one > 1; one /= 2)
        str_cut(&names, ',');
    return str_chars(arena, str_cut(&names, ','));
}

const char *safeguard_rule(safeguards one)
{
    static const char *const rules[] = {
        "soft zone spreads are met, and made no worse",
        "replicas stay on several nodes and zones",
        "pods get room for what they use, or may use",
        "memory limits stay within four times a node's memory",
        "pods go to spot only where their own pool allows it",
        "pods change architecture only where their own pool allows it",
        "pods keep their operating system",
        "pods keep their GPU model",
        "pods that share a ReadWriteOnce disk stay together",
        "an only replica that cannot be replaced in advance stays",
        "a DaemonSet that is the service keeps its nodes",
        "node groups keep their minimum",
    };
    return one == SAFEGUARDS_ALL ? "all safeguards together" : rules[__builtin_ctz(one)];
}

const char *safeguard_flag(struct arena *arena, safeguards one)
{
    return one == SAFEGUARDS_ALL ? "--lift"
                                 : arena_format(arena, "--lift %s", safeguard_name(arena, one));
}
