#include "support/clusters.h"

#include <inttypes.h>
#include <unistd.h>

#include "model/decode/load.h"
#include "model/resolve.h"

struct input {
    struct text yaml;
    VEC(struct scale) scales;
    double spot_discount;
};

static bool add_objects(struct input *input, const char *const *objects, struct error *err)
{
    for (size_t i = 0; objects && i < MAX_OBJECTS && objects[i]; i++) {
        struct str argument = str_of(objects[i]);
        const struct str flag = str_cut(&argument, ' ');
        struct scale scale;
        if (str_is(flag, "--scale")) {
            if (!scale_parse(argument.at, &scale, err))
                return false;
            PUSH(input->yaml.arena, input->scales, scale);
        } else if (str_is(flag, "--spot-discount")) {
            assert_true(str_to_double(argument, &input->spot_discount));
        } else {
            text_format(&input->yaml, "--- %s\n", objects[i]);
        }
    }
    return true;
}

static bool load(struct cluster *cluster, const struct input *input, struct error *err)
{
    const struct resolve_options options = {.scales = {input->scales.at, input->scales.len},
                                            .spot_discount = input->spot_discount};
    struct loader loader = {.cluster = cluster};
    size_t count;
    const int fd = file_holding(str_of(text_chars(&input->yaml)));
    const bool ok = read_documents(fd, loader_sink(&loader), &count, err);
    arena_free(&loader.scratch);
    close(fd);
    return ok && cluster_resolve(cluster, &options, err);
}

const char *view_cluster(struct arena *arena, const char *const *common, const object_list own,
                         cluster_view *view)
{
    struct input input = {.yaml.arena = arena, .spot_discount = DEFAULT_SPOT_DISCOUNT};
    struct cluster cluster;
    struct error err;
    cluster_init(&cluster);
    const bool ok = add_objects(&input, common, &err) && add_objects(&input, own, &err) &&
                    load(&cluster, &input, &err);
    const char *seen = ok ? arena_format(arena, "%s", view(arena, &cluster))
                          : arena_format(arena, "error: %s", err.message);
    cluster_free(&cluster);
    return seen;
}

void expect_views(struct bench *bench, const char *const *common, const struct cluster_row *rows,
                  size_t count, cluster_view *view)
{
    for (size_t i = 0; i < count; i++)
        expect_text(bench, rows[i].rule, view_cluster(&bench->arena, common, rows[i].objects, view),
                    rows[i].want);
}

sym symbol_named(const struct cluster *cluster, const char *text)
{
    return interner_find(&cluster->symbols, text, strlen(text));
}

const struct pod *subject_pod(const struct cluster *cluster)
{
    EACH (pod, cluster->pods)
        if (pod->key.name == symbol_named(cluster, "p"))
            return pod;
    fail_msg("%s", "the row has no pod named p");
    __builtin_unreachable();
}

const char *show_amounts(struct arena *arena, const struct cluster *cluster, amount_list amounts)
{
    phrase_vec shown = {0};
    EACH (amount, amounts)
        PUSH(arena, shown,
             arena_format(arena, "%s=%" PRId64, name_of(cluster, amount->resource), amount->value));
    return sorted_list(arena, shown);
}
