/* cluster-autoscaler's status, which is the only place in a cluster that tells a group's minimum.
 *
 * Before 1.30 it is prose ("Name: x", then "(minSize=2, maxSize=9)"), and since then YAML. In both,
 * each group gives one name and one minimum, so the words are paired in the order of the text. */
#include "model/decode/kinds.h"

static struct str next_word(struct str *rest)
{
    static const char separators[] = " \t\r\n:=,(){}\"'";
    size_t start = 0, end;
    while (start < rest->len && strchr(separators, rest->at[start]))
        start++;
    for (end = start; end < rest->len && !strchr(separators, rest->at[end]);)
        end++;
    const struct str word = {rest->at + start, end - start};
    *rest = (struct str){rest->at + end, rest->len - end};
    return word;
}

/* Google's groups are named by URLs. */
static struct str next_name(struct str *rest)
{
    struct str name = next_word(rest);
    if (str_is(name, "https"))
        name = next_word(rest);
    const char *slash = memrchr(name.at, '/', name.len);
    return slash ? (struct str){slash + 1, (size_t)(name.at + name.len - slash - 1)} : name;
}

bool is_autoscaler_status(const struct document *config_map)
{
    return str_is(str_at(config_map->root, "metadata.name"), "cluster-autoscaler-status");
}

void decode_config_map(struct decoder *d)
{
    struct cluster *cluster = d->cluster;
    const struct value *data = get_map(d, d->document->root, "data");
    VEC(struct autoscaler_group) groups = {0};
    id_vec minimums = {0};
    for (struct str rest = get_str(d, data, "status"); rest.len;) {
        const struct str word = next_word(&rest);
        int64_t minimum;
        if (str_among(word, "name Name"))
            PUSH(&cluster->arena, groups,
                 (struct autoscaler_group){sym_of(&cluster->symbols, next_name(&rest)), 0});
        else if (str_is(word, "minSize") && str_to_int(next_word(&rest), &minimum) && minimum >= 0)
            PUSH(d->scratch, minimums, (uint32_t)MIN(minimum, INT32_MAX));
    }
    if (groups.len != minimums.len)
        decode_warn(
            d, value_get(data, "status"),
            "does not give one minSize for each group, so those groups keep all their nodes");
    for (size_t i = 0; i < groups.len; i++)
        groups.at[i].minimum = groups.len == minimums.len ? (int32_t)minimums.at[i] : INT32_MAX;
    TABLE_PUT(&cluster->arena, cluster->autoscaler_groups, d->key,
              (autoscaler_group_list){groups.at, groups.len});
}
