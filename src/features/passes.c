#include "features/passes.h"

#include "base/names.h"
#include "model/dedication.h"

bool passes_include(pass_vec passes, const char *key, enum taint_effect effect)
{
    EACH (pass, passes)
        if (pass->effect == effect && strcmp(pass->key, key) == 0)
            return true;
    return false;
}

/* A pattern with a wildcard may give no valid key. */
static void add_pass(struct arena *arena, const struct cluster *cluster,
                     const struct dedication *dedication, const char *resource, pass_vec *passes)
{
    const char *key = dedication_key(cluster, dedication, resource);
    if (is_qualified_name(str_of(key)) && !passes_include(*passes, key, dedication->effect))
        PUSH(arena, *passes, (struct pass){key, dedication->effect});
}

pass_vec passes_earned(struct arena *arena, const struct cluster *cluster,
                       const struct claimant *claimant)
{
    pass_vec passes = {0};
    EACH (dedication, cluster->dedications) {
        EACH (resource, claimant->asks_for)
            if (dedication_covers(cluster, dedication, *resource))
                add_pass(arena, cluster, dedication, *resource, &passes);
        if (!claimant->daemon_set ||
            !dedication_exempts_daemon(cluster, dedication, claimant->namespace,
                                       claimant->daemon_set))
            continue;
        EACH (pattern, dedication->resources)
            add_pass(arena, cluster, dedication, name_of(cluster, *pattern), &passes);
        EACH (resource, claimant->offered)
            if (dedication_covers(cluster, dedication, name_of(cluster, *resource)))
                add_pass(arena, cluster, dedication, name_of(cluster, *resource), &passes);
    }
    return passes;
}
