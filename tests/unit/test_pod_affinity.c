/* Required affinity and anti-affinity between pods. */
#include "support/verdicts.h"

#define NO_FRIEND "node(s) didn't match pod affinity rules"
#define SHUNNING "node(s) didn't match pod anti-affinity rules"
#define SHUNNED "node(s) didn't satisfy existing pods anti-affinity rules"

#define TERM(key, fields) "{topologyKey: " key ", " fields "},"
#define APP(name) "labelSelector: {matchLabels: {app: " name "}}, "
#define APP_IS(op, values)                                                                         \
    "labelSelector: {matchExpressions: [{key: app, operator: " op ", values: [" values "]}]}"
#define SEEKS(terms) "affinity: {podAffinity: {" REQUIRED ": [" terms "]}}"
#define SHUNS(terms) "affinity: {podAntiAffinity: {" REQUIRED ": [" terms "]}}"
#define ON(node, labels, metadata, spec)                                                           \
    POD("name: on-" node ", labels: {" labels "}, " metadata, "nodeName: " node ", " spec)
#define AT(node, labels) ON(node, labels, "", "")
#define WEB(spec) POD("name: p, labels: {app: web, rev: two}", spec)

static const object_list nodes = {NODE("a1", ZONE ": a", ""), NODE("a2", ZONE ": a", ""),
                                  NODE("b1", ZONE ": b", ""), NODE("zoneless", "", "")};

static void test_affinity(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"a friend opens its host",
         {AT("a1", "app: db"), WEB(SEEKS(TERM(HOST, APP("db"))))},
         {FITS, NO_FRIEND, NO_FRIEND, NO_FRIEND}},
        {"or its zone",
         {AT("a1", "app: db"), WEB(SEEKS(TERM(ZONE, APP("db"))))},
         {FITS, FITS, NO_FRIEND, NO_FRIEND}},
        {"even while it terminates",
         {ON("b1", "app: db", DELETED, ""), WEB(SEEKS(TERM(ZONE, APP("db"))))},
         {NO_FRIEND, NO_FRIEND, FITS, NO_FRIEND}},
        {"a pending friend opens nothing",
         {POD("name: db, labels: {app: db}", ""), WEB(SEEKS(TERM(ZONE, APP("db"))))},
         {NO_FRIEND, NO_FRIEND, NO_FRIEND, NO_FRIEND}},
        {"one pod must match all terms",
         {AT("a1", "app: db"), AT("a2", "tier: back"), AT("b1", "app: db, tier: back"),
          WEB(SEEKS(TERM(ZONE, APP("db"))
                        TERM(ZONE, "labelSelector: {matchLabels: {tier: back}}")))},
         {NO_FRIEND, NO_FRIEND, FITS, NO_FRIEND}},
        {"every term's domain must hold one",
         {AT("a1", "app: db"), WEB(SEEKS(TERM(ZONE, APP("db")) TERM(HOST, APP("db"))))},
         {FITS, NO_FRIEND, NO_FRIEND, NO_FRIEND}},
        {"the first of its kind goes wherever the key is",
         {WEB(SEEKS(TERM(ZONE, APP("web"))))},
         {FITS, FITS, FITS, NO_FRIEND}},
        {"the second follows it",
         {AT("b1", "app: web"), WEB(SEEKS(TERM(ZONE, APP("web"))))},
         {NO_FRIEND, NO_FRIEND, FITS, NO_FRIEND}},
        {"unless the first is on a node without the key",
         {AT("zoneless", "app: web"), WEB(SEEKS(TERM(ZONE, APP("web"))))},
         {FITS, FITS, FITS, NO_FRIEND}},
        {"the first must match all its terms",
         {WEB(SEEKS(TERM(ZONE, APP("web")) TERM(ZONE, APP("db"))))},
         {NO_FRIEND, NO_FRIEND, NO_FRIEND, NO_FRIEND}},
        {"namespaces included",
         {WEB(SEEKS(TERM(ZONE, APP("web") "namespaces: [shop]")))},
         {NO_FRIEND, NO_FRIEND, NO_FRIEND, NO_FRIEND}},
        {"affinity has no mirror",
         {ON("a1", "", "", SEEKS(TERM(HOST, APP("web")))), WEB("")},
         {FITS, FITS, FITS, FITS}},
    };
    expect_verdicts(bench, nodes, rows, ARRAY_LEN(rows));
}

static void test_anti_affinity(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"a match closes its host",
         {AT("a1", "app: web"), WEB(SHUNS(TERM(HOST, APP("web"))))},
         {SHUNNING, FITS, FITS, FITS}},
        {"or its zone",
         {AT("a1", "app: db"), WEB(SHUNS(TERM(ZONE, APP("db"))))},
         {SHUNNING, SHUNNING, FITS, FITS}},
        {"even while it terminates",
         {ON("b1", "app: db", DELETED, ""), WEB(SHUNS(TERM(ZONE, APP("db"))))},
         {FITS, FITS, SHUNNING, FITS}},
        {"a node without the key is no domain",
         {AT("zoneless", "app: db"), WEB(SHUNS(TERM(ZONE, APP("db"))))},
         {FITS, FITS, FITS, FITS}},
        {"each term stands alone",
         {AT("a1", "app: db"), AT("b1", "app: web"),
          WEB(SHUNS(TERM(HOST, APP("db")) TERM(HOST, APP("web"))))},
         {SHUNNING, FITS, SHUNNING, FITS}},
        {"a null selector matches no pod",
         {AT("a1", ""), WEB(SHUNS(TERM(HOST, "")))},
         {FITS, FITS, FITS, FITS}},
        {"an empty one matches all",
         {AT("a1", ""), WEB(SHUNS(TERM(HOST, "labelSelector: {}")))},
         {SHUNNING, FITS, FITS, FITS}},
        {"In",
         {AT("a1", "app: db"), AT("a2", "app: web"), AT("b1", "app: log"),
          WEB(SHUNS(TERM(HOST, APP_IS("In", "db, log"))))},
         {SHUNNING, FITS, SHUNNING, FITS}},
        {"NotIn",
         {AT("a1", "app: db"), AT("a2", "app: web"), AT("b1", ""),
          WEB(SHUNS(TERM(HOST, APP_IS("NotIn", "web"))))},
         {SHUNNING, FITS, SHUNNING, FITS}},
        {"Exists",
         {AT("a1", ""), AT("a2", "app: db"), WEB(SHUNS(TERM(HOST, APP_IS("Exists", ""))))},
         {FITS, SHUNNING, FITS, FITS}},
        {"DoesNotExist",
         {AT("a1", ""), AT("a2", "app: db"), WEB(SHUNS(TERM(HOST, APP_IS("DoesNotExist", ""))))},
         {SHUNNING, FITS, FITS, FITS}},
        {"matchLabelKeys adds the pod's own values, if it has them",
         {AT("a1", "app: web, rev: one"), AT("a2", "app: web, rev: two"),
          WEB(SHUNS(TERM(HOST, APP("web") "matchLabelKeys: [rev, other]")))},
         {FITS, SHUNNING, FITS, FITS}},
        {"mismatchLabelKeys excludes them",
         {AT("a1", "app: web, rev: one"), AT("a2", "app: web, rev: two"),
          WEB(SHUNS(TERM(HOST, APP("web") "mismatchLabelKeys: [rev]")))},
         {SHUNNING, FITS, FITS, FITS}},
    };
    expect_verdicts(bench, nodes, rows, ARRAY_LEN(rows));
}

static void test_symmetry(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"a resident bars a pod that declares nothing",
         {ON("a1", "", "", SHUNS(TERM(ZONE, APP("web")))), WEB("")},
         {SHUNNED, SHUNNED, FITS, FITS}},
        {"but only one that it matches",
         {ON("a1", "", "", SHUNS(TERM(ZONE, APP("db")))), WEB("")},
         {FITS, FITS, FITS, FITS}},
        {"even while it terminates",
         {ON("a1", "", DELETED, SHUNS(TERM(HOST, APP("web")))), WEB("")},
         {SHUNNED, FITS, FITS, FITS}},
        {"not from a node without the key",
         {ON("zoneless", "", "", SHUNS(TERM(ZONE, APP("web")))), WEB("")},
         {FITS, FITS, FITS, FITS}},
        {"its term is about its own namespace",
         {ON("a1", "", "namespace: shop", SHUNS(TERM(HOST, APP("web")))),
          ON("b1", "", "namespace: shop", SHUNS(TERM(HOST, APP("web") "namespaces: [default]"))),
          WEB("")},
         {FITS, FITS, SHUNNED, FITS}},
        {"keys merged at admission outlast a change of label",
         {ON("a1", "rev: three", CREATED,
             SHUNS(TERM(HOST, "matchLabelKeys: [rev], labelSelector: {matchExpressions: [{key: "
                              "rev, operator: In, values: [two]}]}"))),
          WEB("")},
         {SHUNNED, FITS, FITS, FITS}},
        {"affinity is tested first, then the pod's own anti-affinity",
         {ON("a1", "app: db", "", SHUNS(TERM(ZONE, APP("web")))),
          ON("b1", "", "", SHUNS(TERM(ZONE, APP("web")))),
          WEB("affinity: {podAffinity: {" REQUIRED
              ": [" TERM(ZONE, APP("db")) "]}, podAntiAffinity: {" REQUIRED
                                          ": [" TERM(HOST, APP("db")) "]}}")},
         {SHUNNING, SHUNNED, NO_FRIEND, NO_FRIEND}},
    };
    expect_verdicts(bench, nodes, rows, ARRAY_LEN(rows));
}

#define SHUNS_DB(fields) WEB(SHUNS(TERM(HOST, APP("db") fields)))

static void test_namespaces(struct bench *bench)
{
    static const object_list common = {NODE("a", "", ""),
                                       NODE("b", "", ""),
                                       NODE("c", "", ""),
                                       OBJECT("Namespace", "name: shop, labels: {team: red}", ""),
                                       AT("a", "app: db"),
                                       ON("b", "app: db", "namespace: shop", ""),
                                       ON("c", "app: db", "namespace: unlisted", "")};
    static const struct verdict_row rows[] = {
        {"the pod's own by default", {SHUNS_DB("")}, {SHUNNING, FITS, FITS}},
        {"an empty list is the default", {SHUNS_DB("namespaces: []")}, {SHUNNING, FITS, FITS}},
        {"a list replaces it",
         {SHUNS_DB("namespaces: [shop, unlisted]")},
         {FITS, SHUNNING, SHUNNING}},
        {"so does a selector",
         {SHUNS_DB("namespaceSelector: {matchLabels: {team: red}}")},
         {FITS, SHUNNING, FITS}},
        {"an empty selector takes all",
         {SHUNS_DB("namespaceSelector: {}")},
         {SHUNNING, SHUNNING, SHUNNING}},
        {"list and selector add up",
         {SHUNS_DB("namespaces: [default], namespaceSelector: {matchLabels: {team: red}}")},
         {SHUNNING, SHUNNING, FITS}},
        {"every namespace is labelled with its name",
         {SHUNS_DB("namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, "
                   "operator: In, values: [shop, unlisted]}]}")},
         {FITS, SHUNNING, SHUNNING}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_affinity),
        TEST(test_anti_affinity),
        TEST(test_symmetry),
        TEST(test_namespaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
