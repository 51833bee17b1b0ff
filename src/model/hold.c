#include "model/hold.h"

#include "base/timestamp.h"
#include "model/replicas.h"

/* In these, {pod}, {workload}, {owner}, {budget}, {pool}, {until} and {detail} are filled in. */
static const struct hold_words phrases[] = {
    [HOLD_NO_CONSOLIDATION] = {"ConsolidationOff", NULL,
                               "consolidation is off, by --no-consolidate or --strategy spread",
                               "Plan without --no-consolidate and --strategy spread."},
    [HOLD_CONTROL_PLANE] = {"ControlPlane", NULL, "it is a control-plane node",
                            "Nothing: control-plane nodes are never touched."},
    [HOLD_SERVERLESS] = {"Serverless", NULL, "it is a serverless node",
                         "Move its pods out of their serverless profile."},
    [HOLD_LEAVING] = {"AlreadyLeaving", NULL, "something else is already removing it",
                      "Wait for it to go."},
    [HOLD_STARTING] = {"NotInitialized", NULL, "it has registered, and is not yet initialized",
                       "Wait for it to start."},
    [HOLD_NOMINATED] = {"Nominated", NULL, "a pending pod is nominated to it",
                        "Wait for that pod to be bound."},
    [HOLD_NODE_DO_NOT_DISRUPT] = {"DoNotDisrupt", "do-not-disrupt on nodes",
                                  "the node is annotated {detail}",
                                  "Remove the annotation from the node."},
    [HOLD_SCALE_DOWN_DISABLED] =
        {"ScaleDownDisabled", "scale-down-disabled on nodes",
         "the node is annotated cluster-autoscaler.kubernetes.io/scale-down-disabled",
         "Remove the annotation from the node."},
    [HOLD_STATIC_POOL] = {"StaticPool", "the fixed size of pool {pool}",
                          "pool {pool} has a fixed number of replicas",
                          "Lower the pool's replicas."},
    [HOLD_WHEN_EMPTY] = {"ConsolidationPolicy", "WhenEmpty in pool {pool}",
                         "pool {pool} removes only empty nodes (consolidationPolicy: WhenEmpty)",
                         "Set the pool's consolidationPolicy to WhenEmptyOrUnderutilized."},
    [HOLD_NEVER_CONSOLIDATE] = {"ConsolidateAfter", "consolidateAfter in pool {pool}",
                                "pool {pool} is never consolidated (consolidateAfter: Never)",
                                "Give the pool's consolidateAfter a duration."},
    [HOLD_WARM] = {"ConsolidateAfter", "consolidateAfter in pool {pool}",
                   "pool {pool}'s consolidateAfter keeps it warm until {until}",
                   "Wait until then, or shorten the pool's consolidateAfter."},
    [HOLD_POOL_BUDGET] =
        {"PoolBudget", "the budget of pool {pool}",
         "the disruption budget of pool {pool} allows no more nodes to go now as {detail}",
         "Raise the pool's budget, or wait for its schedule to end or its other nodes to be "
         "ready."},
    [HOLD_FOREIGN] = {"NotLaunchedByStowage", "nodes that Stowage did not launch",
                      "something other than Stowage manages it",
                      "Hand its NodeClaim over to Stowage."},
    [HOLD_RESTING] = {"CalledOff", "drains that were called off", "its last drain was called off",
                      "Wait for the next try."},
    [HOLD_JUST_MOVED] = {"RecentlyMoved", "pods that have just moved",
                         "pod {pod} has just replaced one that was evicted",
                         "Wait, or shorten --move-cooldown."},
    [HOLD_UNMANAGED] = {"Unmanaged", NULL, "it has neither a pool nor a price",
                        "Add an InstanceType that matches its labels."},
    [HOLD_POD_DO_NOT_DISRUPT] = {"DoNotDisrupt", "do-not-disrupt on {workload}",
                                 "pod {pod} is annotated {detail}",
                                 "Remove the annotation from the pod, or wait for it to run out."},
    [HOLD_NOT_SAFE_TO_EVICT] =
        {"NotSafeToEvict", "safe-to-evict on {workload}",
         "pod {pod} is annotated cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"",
         "Remove the annotation from the pod."},
    [HOLD_PREFERS_NO_EVICTION] =
        {"PreferNoEviction", "prefer-no-eviction on {workload}",
         "pod {pod} is annotated descheduler.alpha.kubernetes.io/prefer-no-eviction",
         "Remove the annotation from the pod."},
    [HOLD_BARE_POD] = {"BarePod", "bare pod {pod}",
                       "pod {pod} has no controller, so nothing would recreate it",
                       "Delete the pod, or run it under a controller."},
    [HOLD_OWNER] = {"WorkWouldBeLost", "{owner} {workload}",
                    "pod {pod} belongs to a {owner}, and is left to finish",
                    "Wait for it to finish, or plan with --movable-owner {owner}."},
    [HOLD_DISRUPTION_BUDGET] =
        {"DisruptionBudget", "budget {budget}",
         "{budget} allows no disruptions, and this disruption budget covers pod {pod}",
         "Add a healthy replica, or loosen budget {budget}."},
    [HOLD_OVERLAPPING_BUDGETS] = {"DisruptionBudget", "budgets {budget}",
                                  "pod {pod} is under more than one disruption budget ({budget}), "
                                  "so Kubernetes refuses to evict it",
                                  "Narrow the budgets' selectors until only one covers the pod."},
    [HOLD_LOCAL_VOLUME] = {"LocalVolume", "the local volumes of {workload}",
                           "pod {pod} has a volume that is pinned to the node",
                           "Move the data to a network volume."},
    [HOLD_UNKNOWN_CLAIM] = {"UnknownClaim", "the unknown claims of {workload}",
                            "pod {pod} has devices, or a claim that is unbound or not in the input",
                            "Add the PersistentVolumeClaims and PersistentVolumes to the input."},
    [HOLD_LOCAL_STORAGE] =
        {"LocalStorage", "the {detail} of {workload}",
         "pod {pod} has {detail} storage, which --protect keeps",
         "Annotate the pod cluster-autoscaler.kubernetes.io/safe-to-evict: \"true\"."},
    [HOLD_SYSTEM_POD] =
        {"SystemPod", "system pods of {workload}",
         "pod {pod} is in kube-system and has no disruption budget, which --protect keeps",
         "Give the pod a disruption budget."},
    [HOLD_FITS_NOWHERE] = {"Constraint", "the constraints of {workload}",
                           "pod {pod} fits nowhere else: {detail}",
                           "Loosen the pod's constraints, or add a pool that suits it."},
    [HOLD_AFFINITY] =
        {"Constraint", "the pod affinity of {workload}",
         "required pod affinity ties pod {pod} to others, and they cannot move one at a time",
         "Make the affinity preferred."},
    [HOLD_POOL_LIMIT] = {"PoolLimit", "the limit of pool {pool}",
                         "its replacement must start before it goes, and would take pool {pool} "
                         "over its limit of {detail}",
                         "Raise the pool's limits."},
    [HOLD_EVICTION_LIMIT] = {"EvictionLimit", "--max-evictions",
                             "{detail}, which is more than --max-evictions leaves",
                             "Raise --max-evictions."},
    [HOLD_PREFERENCES] = {"Preferences", "--preference-cost",
                          "{detail}, but leave preferences unmet that are worth more",
                          "Lower --preference-cost."},
    [HOLD_NOT_WORTH_IT] = {"NotWorthEvictions", NULL, "{detail}, which is not worth the disruption",
                           "Lower --eviction-cost."},
    [HOLD_NO_SAFE_ORDER] =
        {"NothingCheaper", NULL,
         "{detail}, but the search found no legal order of steps for it within its effort",
         "Plan again after this plan, or with --effort best."},
    [HOLD_NOTHING_CHEAPER] = {"NothingCheaper", NULL, "nothing cheaper fits: {detail}",
                              "Lower its pods' requests, or allow cheaper instance types. Room "
                              "that an idle GPU needs is not used for other pods."},
};

struct scene {
    struct arena *arena;
    const struct cluster *cluster;
    const struct node *node;
    const struct hold *hold;
};

static void add_about_pod(const struct scene *scene, struct str field, struct text *text)
{
    const struct cluster *cluster = scene->cluster;
    const struct pod *pod = &cluster->pods.at[scene->hold->pod];
    sym kind;
    const struct str workload = pod_workload_name(cluster, pod, &kind);
    if (str_is(field, "pod"))
        text_add(text, str_of(key_format(scene->arena, cluster, pod->key)));
    else if (str_is(field, "workload"))
        text_format(text, "%s/%.*s", name_of(cluster, pod->key.namespace), STR_ARG(workload));
    else if (str_is(field, "owner"))
        text_add(text, sym_str(&cluster->symbols, pod->owner_kind));
    for (size_t i = 0; str_is(field, "budget") && i < pod->budgets.len; i++)
        text_format(text, "%s%s", i ? ", " : "",
                    key_format(scene->arena, cluster, cluster->budgets.at[pod->budgets.at[i]].key));
}

static const char *fill_in(const struct scene *scene, const char *phrase)
{
    struct text text = {.arena = scene->arena};
    if (!phrase)
        return NULL;
    for (struct str rest = str_of(phrase); rest.len;) {
        text_add(&text, str_cut(&rest, '{'));
        const struct str field = str_cut(&rest, '}');
        if (str_is(field, "detail"))
            text_add(&text, str_of(scene->hold->detail));
        else if (str_is(field, "until"))
            text_add(&text, str_of(timestamp_format(scene->arena, scene->hold->until)));
        else if (str_is(field, "pool"))
            text_add(&text, sym_str(&scene->cluster->symbols,
                                    scene->cluster->pools.at[scene->node->pool].name));
        else if (field.len)
            add_about_pod(scene, field, &text);
    }
    return text_chars(&text);
}

struct hold_words hold_describe(struct arena *arena, const struct cluster *cluster,
                                const struct node *node, const struct hold *hold)
{
    const struct scene scene = {arena, cluster, node, hold};
    const struct hold_words *phrase = &phrases[hold->reason];
    return (struct hold_words){phrase->reason, fill_in(&scene, phrase->blocker),
                               fill_in(&scene, phrase->message), fill_in(&scene, phrase->remedy)};
}
