/* Topology spread constraints that must hold. */
#include "support/verdicts.h"

#define SKEWED "node(s) didn't match pod topology spread constraints"
#define NO_KEY SKEWED " (missing required label)"

#define OVER(key, fields) "{topologyKey: " key ", whenUnsatisfiable: DoNotSchedule, " fields "},"
#define SKEW(most) "maxSkew: " most ", labelSelector: {matchLabels: {app: web}}, "
#define SPREADS(constraints, spec)                                                                 \
    POD("name: p, labels: {app: web, rev: two}",                                                   \
        "topologySpreadConstraints: [" constraints "], " spec)
#define ZONAL(fields, spec) SPREADS(OVER(ZONE, SKEW("1") fields), spec)
#define PEER_WITH(node, metadata) POD("generateName: peer-, " metadata, "nodeName: " node)
#define PEER(node) PEER_WITH(node, "labels: {app: web}")
#define IN_ZONE_A "nodeSelector: {" ZONE ": a}"
#define TAINTED_B1 NODE("b1", ZONE ": b", "taints: [{key: team, value: red, effect: NoSchedule}]")
#define RED TAINTED("team", "red")

static const object_list nodes = {NODE("a1", ZONE ": a", ""), NODE("a2", ZONE ": a", ""),
                                  NODE("b1", ZONE ": b", "")};

static void test_skew(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"the first pod goes anywhere", {ZONAL("", "")}, {FITS, FITS, FITS}},
        {"the second goes to the other zone", {PEER("a1"), ZONAL("", "")}, {SKEWED, SKEWED, FITS}},
        {"or to another host",
         {PEER("a1"), SPREADS(OVER(HOST, SKEW("1")), "")},
         {SKEWED, FITS, FITS}},
        {"level zones are all open", {PEER("a1"), PEER("b1"), ZONAL("", "")}, {FITS, FITS, FITS}},
        {"the emptiest zone is always open",
         {PEER("a1"), PEER("a1"), PEER("a2"), PEER("b1"), ZONAL("", "")},
         {SKEWED, SKEWED, FITS}},
        {"maxSkew may be reached",
         {PEER("a1"), SPREADS(OVER(ZONE, SKEW("2")), "")},
         {FITS, FITS, FITS}},
        {"but not passed",
         {PEER("a1"), PEER("a2"), SPREADS(OVER(ZONE, SKEW("2")), "")},
         {SKEWED, SKEWED, FITS}},
        {"every constraint must hold",
         {PEER("a1"), PEER("b1"), SPREADS(OVER(ZONE, SKEW("1")) OVER(HOST, SKEW("1")), "")},
         {SKEWED, FITS, SKEWED}},
        {"with too few domains, the least is 0",
         {PEER("a1"), PEER("b1"), ZONAL("minDomains: 3", "")},
         {SKEWED, SKEWED, SKEWED}},
        {"with just enough, it is not",
         {PEER("a1"), PEER("b1"), ZONAL("minDomains: 2", "")},
         {FITS, FITS, FITS}},
        {"ScheduleAnyway refuses nothing",
         {NODE("c", "", ""), PEER("a1"),
          SPREADS("{topologyKey: " ZONE ", whenUnsatisfiable: ScheduleAnyway, " SKEW("1") "}", "")},
         {FITS, FITS, FITS, FITS}},
    };
    expect_verdicts(bench, nodes, rows, ARRAY_LEN(rows));
}

#define OF_DB "maxSkew: 1, labelSelector: {matchLabels: {app: db}}"
#define DB(node) PEER_WITH(node, "labels: {app: db}")

static void test_pods_that_count(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"not those with other labels", {DB("a1"), ZONAL("", "")}, {FITS, FITS, FITS}},
        {"nor of other namespaces",
         {PEER_WITH("a1", "labels: {app: web}, namespace: shop"), ZONAL("", "")},
         {FITS, FITS, FITS}},
        {"nor terminating ones",
         {PEER_WITH("a1", "labels: {app: web}, " DELETED), PEER("b1"), ZONAL("", "")},
         {FITS, FITS, SKEWED}},
        {"a pod that its selector misses adds nothing",
         {DB("a1"), SPREADS(OVER(ZONE, OF_DB), "")},
         {FITS, FITS, FITS}},
        {"but is still kept from a skewed zone",
         {DB("a1"), DB("a2"), SPREADS(OVER(ZONE, OF_DB), "")},
         {SKEWED, SKEWED, FITS}},
        {"a null selector counts none",
         {PEER("a1"), PEER("a2"), SPREADS(OVER(ZONE, "maxSkew: 1"), "")},
         {FITS, FITS, FITS}},
        {"nor does an empty one",
         {PEER("a1"), PEER("a2"), SPREADS(OVER(ZONE, "maxSkew: 1, labelSelector: {}"), "")},
         {FITS, FITS, FITS}},
        {"matchLabelKeys counts only the pod's own revision",
         {PEER_WITH("a1", "labels: {app: web, rev: one}"),
          PEER_WITH("b1", "labels: {app: web, rev: two}"), ZONAL("matchLabelKeys: [rev]", "")},
         {FITS, FITS, SKEWED}},
        {"a key that the pod lacks is skipped",
         {PEER("a1"), ZONAL("matchLabelKeys: [other]", "")},
         {SKEWED, SKEWED, FITS}},
    };
    expect_verdicts(bench, nodes, rows, ARRAY_LEN(rows));
}

#define OFFERED_IN_C                                                                               \
    OBJECT("InstanceType", "name: small",                                                          \
           "spec: {capacity: {pods: 9}, offerings: [{zone: c, price: 1}]}")

static void test_nodes_that_count(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"a node without the key is refused, and is no domain",
         {NODE("c", "", ""), PEER("a1"), PEER("b1"), ZONAL("", "")},
         {FITS, FITS, FITS, NO_KEY}},
        {"nor is one that lacks another constraint's key",
         {NODE("c", "", ""), PEER("a1"), PEER("a2"), PEER("b1"),
          SPREADS(OVER(HOST, SKEW("1")) OVER(ZONE, SKEW("9")), "")},
         {FITS, FITS, FITS, NO_KEY}},
        {"an empty value is a domain",
         {NODE("b1", ZONE ": ''", ""), PEER("a1"), ZONAL("", "")},
         {SKEWED, SKEWED, FITS}},
        {"a cordoned node holds the least down",
         {NODE("b1", ZONE ": b", "unschedulable: true"), PEER("a1"), ZONAL("", "")},
         {SKEWED, SKEWED, CORDONED}},
        {"so does a full one",
         {POD("name: large", "nodeName: b1, overhead: {cpu: 4}"), PEER("a1"),
          ZONAL("", "overhead: {cpu: 1}")},
         {SKEWED, SKEWED, "Insufficient cpu"}},
        {"so does a tainted one", {TAINTED_B1, PEER("a1"), ZONAL("", "")}, {SKEWED, SKEWED, RED}},
        {"unless taints are honoured",
         {TAINTED_B1, PEER("a1"), ZONAL("nodeTaintsPolicy: Honor", "")},
         {FITS, FITS, RED}},
        {"and are not tolerated",
         {TAINTED_B1, PEER("a1"),
          ZONAL("nodeTaintsPolicy: Honor", "tolerations: [{operator: Exists}]")},
         {SKEWED, SKEWED, FITS}},
        {"the node selector narrows the domains",
         {PEER("a1"), ZONAL("", IN_ZONE_A)},
         {FITS, FITS, NOT_SELECTED}},
        {"unless it is ignored",
         {PEER("a1"), ZONAL("nodeAffinityPolicy: Ignore", IN_ZONE_A)},
         {SKEWED, SKEWED, NOT_SELECTED}},
        {"minDomains counts the narrowed domains",
         {PEER("a1"), ZONAL("minDomains: 2", IN_ZONE_A)},
         {SKEWED, SKEWED, NOT_SELECTED}},
        {"pods on nodes outside the affinity do not count",
         {PEER("a2"), ZONAL("", NODE_TERMS("{matchExpressions: [{key: " HOST
                                           ", operator: NotIn, values: [a2]}]}"))},
         {FITS, NOT_SELECTED, FITS}},
        {"a zone that a pool offers counts while it is empty",
         {OFFERED_IN_C, POOL("main", "", ""), PEER("a1"), PEER("b1"), ZONAL("", "")},
         {SKEWED, SKEWED, SKEWED}},
        {"unless the pool's taints repel the pod",
         {OFFERED_IN_C,
          OBJECT("NodePool", "name: main",
                 "spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}"),
          PEER("a1"), PEER("b1"), ZONAL("", "")},
         {FITS, FITS, FITS}},
        {"a host that could be launched does not count",
         {OFFERED_IN_C, POOL("main", "", ""), PEER("a1"), PEER("a2"), PEER("b1"),
          SPREADS(OVER(HOST, SKEW("1")), "")},
         {FITS, FITS, FITS}},
    };
    expect_verdicts(bench, nodes, rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_skew),
        TEST(test_pods_that_count),
        TEST(test_nodes_that_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
