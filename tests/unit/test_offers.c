/* Which nodes a pool can launch. */
#include "model/offers/offer.h"
#include "support/clusters.h"

#define CPUS "karpenter.k8s.aws/instance-cpu"
#define TYPE(name, labels, offerings)                                                              \
    OBJECT("InstanceType", "name: " name ", labels: {" labels "}",                                 \
           "spec: {capacity: {pods: 9}, offerings: [" offerings "]}")
#define RULE(key, op, values) "{key: " key ", operator: " op ", values: [" values "]},"
#define ALLOWS(rules) POOL("main", "", rules)

/* "type/zone" for each, marked if it is spot. */
static const char *view_offers(struct arena *arena, const struct cluster *cluster)
{
    const struct offer_set set = offers_list(arena, cluster);
    phrase_vec shown = {0};
    EACH (offer, set.offers)
        PUSH(arena, shown,
             arena_format(
                 arena, "%s/%s%s", name_of(cluster, offer_label(cluster, offer, SYM_INSTANCE_TYPE)),
                 name_of(cluster, offer_label(cluster, offer, SYM_ZONE)),
                 offer_label(cluster, offer, SYM_CAPACITY_TYPE) == SYM_SPOT ? "/spot" : ""));
    return sorted_list(arena, shown);
}

static void test_requirements(struct bench *bench)
{
    static const object_list common = {
        TYPE("two", CPUS ": '2', kubernetes.io/arch: arm64", "{zone: a, price: 1}"),
        TYPE("four", CPUS ": '4', kubernetes.io/arch: amd64",
             "{zone: b, capacityType: spot, price: 1}"),
        TYPE("ten", CPUS ": '10', kubernetes.io/arch: amd64, gpu: t4",
             "{zone: a, price: 1}, {zone: b, price: 1}"),
    };
    static const struct cluster_row rows[] = {
        {"without a pool, nothing is offered", {0}, ""},
        {"no requirements allow all, spot included",
         {ALLOWS("")},
         "four/b/spot, ten/a, ten/b, two/a"},
        {"In",
         {ALLOWS(RULE("node.kubernetes.io/instance-type", "In", "two, four"))},
         "four/b/spot, two/a"},
        {"NotIn", {ALLOWS(RULE(ZONE, "NotIn", "b"))}, "ten/a, two/a"},
        {"NotIn passes a missing label",
         {ALLOWS(RULE("gpu", "NotIn", "t4"))},
         "four/b/spot, two/a"},
        {"NotIn may be empty",
         {ALLOWS(RULE(ZONE, "NotIn", ""))},
         "four/b/spot, ten/a, ten/b, two/a"},
        {"Exists", {ALLOWS(RULE("gpu", "Exists", ""))}, "ten/a, ten/b"},
        {"DoesNotExist", {ALLOWS(RULE("gpu", "DoesNotExist", ""))}, "four/b/spot, two/a"},
        {"Gt compares numbers", {ALLOWS(RULE(CPUS, "Gt", "'4'"))}, "ten/a, ten/b"},
        {"Gte", {ALLOWS(RULE(CPUS, "Gte", "'4'"))}, "four/b/spot, ten/a, ten/b"},
        {"Lt", {ALLOWS(RULE(CPUS, "Lt", "'4'"))}, "two/a"},
        {"Lte", {ALLOWS(RULE(CPUS, "Lte", "'4'"))}, "four/b/spot, two/a"},
        {"all must hold",
         {ALLOWS(RULE(CPUS, "Gt", "'2'") RULE(CPUS, "Lt", "'10'"))},
         "four/b/spot"},
        {"the capacity type",
         {ALLOWS(RULE("karpenter.sh/capacity-type", "In", "on-demand"))},
         "ten/a, ten/b, two/a"},
        {"an old key means its successor",
         {ALLOWS(RULE("beta.kubernetes.io/arch", "In", "arm64"))},
         "two/a"},
        {"the EBS key means the zone",
         {ALLOWS(RULE("topology.ebs.csi.aws.com/zone", "In", "a"))},
         "ten/a, two/a"},
        {"a template label is a requirement",
         {POOL("main", "kubernetes.io/arch: arm64", "")},
         "two/a"},
        {"even under an old key", {POOL("main", "beta.kubernetes.io/arch: arm64", "")}, "two/a"},
        {"a label and a requirement may exclude each other",
         {POOL("main", "team: red", RULE("team", "In", "blue"))},
         ""},
        {"hardware cannot be made up",
         {ALLOWS(RULE("karpenter.k8s.aws/instance-local-nvme", "Exists", ""))},
         ""},
    };
    expect_views(bench, common, rows, ARRAY_LEN(rows), view_offers);
}

static const char *view_teams(struct arena *arena, const struct cluster *cluster)
{
    const struct offer_set set = offers_list(arena, cluster);
    phrase_vec shown = {0};
    EACH (offer, set.offers) {
        const sym team = offer_label(cluster, offer, symbol_named(cluster, "team"));
        PUSH(arena, shown,
             arena_format(arena, "<%s>", team == NONE ? "absent" : name_of(cluster, team)));
    }
    return sorted_list(arena, shown);
}

#define WANTS(team) POD("name: wants-" team, "nodeSelector: {team: '" team "'}")

static void test_open_label_keys(struct bench *bench)
{
    static const object_list common = {TYPE("only", "", "{zone: a, price: 1}")};
    static const struct cluster_row rows[] = {
        {"a key that the pool does not mention is absent", {ALLOWS(""), WANTS("red")}, "<absent>"},
        {"a template label is fixed", {POOL("main", "team: red", ""), WANTS("blue")}, "<red>"},
        {"In sets the label", {ALLOWS(RULE("team", "In", "red"))}, "<red>"},
        {"to each value that pods ask for",
         {ALLOWS(RULE("team", "In", "red, blue")), WANTS("red"), WANTS("blue")},
         "<blue>, <red>"},
        {"but to none outside the list",
         {ALLOWS(RULE("team", "In", "red")), WANTS("blue")},
         "<red>"},
        {"Exists takes a pod's value",
         {ALLOWS(RULE("team", "Exists", "")), WANTS("red")},
         "...<red>..."},
        {"or any, if no pod asks", {ALLOWS(RULE("team", "Exists", ""))}, "<...>"},
        {"NotIn takes another value",
         {ALLOWS(RULE("team", "NotIn", "red")), WANTS("blue")},
         "...<blue>..."},
        {"but not its own", {ALLOWS(RULE("team", "NotIn", "red")), WANTS("red")}, "<absent>"},
        {"DoesNotExist leaves it off",
         {ALLOWS(RULE("team", "DoesNotExist", "")), WANTS("red")},
         "<absent>"},
        {"bounds find a number",
         {ALLOWS(RULE("team", "Gt", "'4'") RULE("team", "Lt", "'6'"))},
         "<5>"},
        {"even when the nearest are excluded",
         {ALLOWS(RULE("team", "Gt", "'4'") RULE("team", "Lt", "'8'")
                     RULE("team", "NotIn", "'5', '7'"))},
         "<6>"},
        {"a spread sees every value",
         {ALLOWS(RULE("team", "In", "a, b, c")),
          POD("name: p", "topologySpreadConstraints: [{maxSkew: 1, topologyKey: team}]")},
         "<a>, <b>, <c>"},
    };
    expect_views(bench, common, rows, ARRAY_LEN(rows), view_teams);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_requirements),
        TEST(test_open_label_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
