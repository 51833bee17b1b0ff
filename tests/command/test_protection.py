"""What keeps an oversized node. Each row gives the reason that it stays, or None if it goes."""

import unittest

import objects as k
from harness import Plan

TYPES = k.linear_types()
NOW = "2026-01-05T10:30:00Z"  # a Monday
AUTOSCALER = "cluster-autoscaler.kubernetes.io/"
DESCHEDULER = "descheduler.alpha.kubernetes.io/"


def noted(**annotations):
    return {"annotations": annotations}


def pod(status=None, namespace="default", name="p-0", **more):
    made = k.pod(name, 0.5, on="n", **more)
    made["status"] |= status or {}
    made["metadata"]["namespace"] = namespace
    return made


def marked(key, value="true", **more):
    return pod(meta=noted(**{key: value}), **more)


def budget(name="p", status=None, **spec):
    return k.make(
        "policy/v1",
        "PodDisruptionBudget",
        name,
        spec={"selector": k.selecting("p"), **spec},
        status=status,
    )


def pool(**disruption):
    return k.pool(disruption=disruption)


def old_pool(**disruption):
    return pool(**disruption) | {"apiVersion": "karpenter.sh/v1beta1"}


def node(labels=None, **annotations):
    return k.node_of("n", TYPES[2], labels=labels, meta=noted(**annotations))


class Protection(unittest.TestCase):
    def check(self, rows):
        """Later objects replace the plain pool and node."""
        for rule, reason, items, *flags in rows:
            with self.subTest(rule):
                plan = Plan(
                    [*TYPES, k.pool(), node(), *items],
                    "--now",
                    NOW,
                    "--effort=fast",
                    *flags,
                    refereed=False,
                )
                self.assertEqual(plan.kept.get("n", {}).get("reason"), reason)

    def test_pods(self):
        started = {"startTime": "2026-01-05T10:00:00Z"}
        scratch, host = [{"name": "v", "emptyDir": {}}], [{"name": "v", "hostPath": {"path": "/x"}}]
        self.check(
            [
                ("a plain pod moves", None, [pod()]),
                ("do-not-disrupt", "DoNotDisrupt", [marked(k.KEEP)]),
                ("on a daemon's pod too", "DoNotDisrupt", [marked(k.KEEP, owner="DaemonSet")]),
                ("not on a finished pod", None, [marked(k.KEEP, status={"phase": "Succeeded"})]),
                (
                    "a timed one that is running",
                    "DoNotDisrupt",
                    [marked(k.KEEP, "31m", status=started)],
                ),
                ("a timed one that has run out", None, [marked(k.KEEP, "30m", status=started)]),
                ("a timed one without a start", "DoNotDisrupt", [marked(k.KEEP, "1s")]),
                (
                    "safe-to-evict false",
                    "NotSafeToEvict",
                    [marked(AUTOSCALER + "safe-to-evict", "false")],
                ),
                (
                    "prefer-no-eviction",
                    "PreferNoEviction",
                    [marked(DESCHEDULER + "prefer-no-eviction")],
                ),
                ("a bare pod", "BarePod", [pod(owner=None)]),
                (
                    "even if safe to evict",
                    "BarePod",
                    [marked(AUTOSCALER + "safe-to-evict", owner=None)],
                ),
                ("a Job's pod", "WorkWouldBeLost", [pod(owner="Job")]),
                (
                    "a Spark executor",
                    "WorkWouldBeLost",
                    [pod(owner="Pod")],
                    "--movable-owner",
                    "Job",
                ),
                ("a movable owner", None, [pod(owner="Job")], "--movable-owner", "Job"),
                (
                    "a Job's pod marked for the descheduler",
                    None,
                    [marked(DESCHEDULER + "evict", "", owner="Job")],
                ),
                (
                    "emptyDir holds nothing by default",
                    None,
                    [pod(volumes=scratch + host, namespace="kube-system")],
                ),
                ("emptyDir with --protect", "LocalStorage", [pod(volumes=scratch)], "--protect"),
                (
                    "hostPath with --protect",
                    "LocalStorage",
                    [pod(volumes=host)],
                    "--protect",
                    "hostPath",
                ),
                (
                    "only what --protect names",
                    None,
                    [pod(volumes=scratch)],
                    "--protect=hostPath,kube-system",
                ),
                (
                    "memory is no storage",
                    None,
                    [pod(volumes=[{"name": "v", "emptyDir": {"medium": "Memory"}}])],
                    "--protect",
                ),
                (
                    "a disposable volume",
                    None,
                    [marked(AUTOSCALER + "safe-to-evict-local-volumes", "u,v", volumes=scratch)],
                    "--protect",
                ),
                (
                    "kube-system with --protect",
                    "SystemPod",
                    [pod(namespace="kube-system")],
                    "--protect",
                ),
            ]
        )

    def test_volumes(self):
        def disk(key, value):
            affinity = {
                "required": k.on_nodes(k.need(key, "In", value))["nodeAffinity"][k.REQUIRED]
            }
            bound = {"pv.kubernetes.io/bind-completed": "yes"}
            claim = k.make(
                "v1", "PersistentVolumeClaim", "c", None, bound, spec={"volumeName": "v"}
            )
            return [claim, k.make("v1", "PersistentVolume", "v", spec={"nodeAffinity": affinity})]

        user = pod(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "c"}}])
        self.check(
            [
                ("a zonal disk follows", None, [user, *disk(k.ZONE, "a")]),
                ("a local one does not", "LocalVolume", [user, *disk(k.HOST, "n")]),
                ("an unknown one is not guessed at", "UnknownClaim", [user]),
            ]
        )

    def test_disruption_budgets(self):
        two = [pod(), pod(name="p-1")]
        unready = pod({"conditions": [{"type": "Ready", "status": "False"}]})
        blank = {"disruptionsAllowed": 0, "expectedPods": 0}
        short = k.controller("ReplicaSet", "p", 99, spec={"replicas": 3})
        self.check(
            [
                (
                    "the status decides",
                    "DisruptionBudget",
                    [*two, budget(status={"disruptionsAllowed": 0}, maxUnavailable=1)],
                ),
                ("one at a time is enough", None, [*two, budget(minAvailable=1)]),
                ("worked out from the spec", "DisruptionBudget", [*two, budget(minAvailable=2)]),
                ("a percentage rounds up", "DisruptionBudget", [*two, budget(minAvailable="51%")]),
                ("so does one of unavailable pods", None, [*two, budget(maxUnavailable="1%")]),
                ("none unavailable", "DisruptionBudget", [*two, budget(maxUnavailable=0)]),
                (
                    "a missing replica uses it up",
                    "DisruptionBudget",
                    [*two, short, budget(maxUnavailable=1)],
                ),
                ("a dry run's status is none", None, [*two, budget(status=blank, minAvailable=1)]),
                (
                    "two budgets",
                    "DisruptionBudget",
                    [*two, budget(maxUnavailable=1), budget("q", maxUnavailable=1)],
                ),
                ("an unready pod is held", "DisruptionBudget", [unready, budget(minAvailable=1)]),
                (
                    "unless always allowed",
                    None,
                    [unready, budget(minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")],
                ),
            ]
        )

    def test_nodes(self):
        self.check(
            [
                ("do-not-disrupt", "DoNotDisrupt", [node(**{k.KEEP: "true"})]),
                (
                    "unless it is Stowage's own",
                    None,
                    [node(**{k.KEEP: "true", "stowage.dev/hold": "true"})],
                ),
                (
                    "scale-down-disabled",
                    "ScaleDownDisabled",
                    [node(**{AUTOSCALER + "scale-down-disabled": "true"})],
                ),
                ("still starting", "NotInitialized", [node({"karpenter.sh/registered": "true"})]),
                ("--no-consolidate", "ConsolidationOff", [], "--no-consolidate"),
            ]
        )

    def test_pools(self):
        def finished(at):
            return pod(
                {
                    "phase": "Succeeded",
                    "containerStatuses": [{"state": {"terminated": {"finishedAt": at}}}],
                },
                owner="Job",
            )

        def frozen(schedule, duration, **more):
            return pool(
                budgets=[{"nodes": "0", "schedule": schedule, "duration": duration, **more}]
            )

        sick = k.node_of("sick", TYPES[0])
        sick["status"]["conditions"][0]["status"] = "Unknown"
        claim = k.make(
            "karpenter.sh/v1", "NodeClaim", "c", status={"nodeName": "n", "lastPodEventTime": NOW}
        )
        self.check(
            [
                (
                    "WhenEmpty keeps a used node",
                    "ConsolidationPolicy",
                    [pool(consolidationPolicy="WhenEmpty"), pod()],
                ),
                ("and removes an empty one", None, [pool(consolidationPolicy="WhenEmpty")]),
                ("Never keeps even that", "ConsolidateAfter", [pool(consolidateAfter="Never")]),
                (
                    "warm after a cron run",
                    "ConsolidateAfter",
                    [pool(consolidateAfter="1h"), finished("2026-01-05T09:31:00Z")],
                ),
                (
                    "cold later",
                    None,
                    [pool(consolidateAfter="1h"), finished("2026-01-05T09:30:00Z")],
                ),
                ("warm by its claim", "ConsolidateAfter", [pool(consolidateAfter="1s"), claim]),
                ("a static pool", "StaticPool", [k.pool(replicas=1)]),
                ("a budget of none", "PoolBudget", [pool(budgets=[{"nodes": "0%"}])]),
                (
                    "for another reason",
                    None,
                    [pool(budgets=[{"nodes": "0", "reasons": ["Underutilized"]}])],
                ),
                ("used up by an unready node", "PoolBudget", [sick]),
                ("in working hours", "PoolBudget", [frozen("0 9 * * mon-fri", "8h")]),
                ("just after them", None, [frozen("0 9 * * 1-5", "1h30m")]),
                ("since the weekend", "PoolBudget", [frozen("0 0 * * sat", "60h")]),
                ("either day field", "PoolBudget", [frozen("*/15 10 5 * sun", "1m")]),
                ("a shorthand", None, [frozen("@daily", "10h")]),
                ("a schedule that is none", "PoolBudget", [frozen("sometimes", "1h", nodes="5")]),
            ]
        )

    def test_older_apis(self):
        self.check(
            [
                ("v1beta1 consolidates by default", None, [old_pool(), pod()]),
                ("v1beta1 Never", "ConsolidateAfter", [old_pool(consolidateAfter="Never"), pod()]),
                (
                    "v1beta1 expiry",
                    None,
                    [old_pool(consolidateAfter="Never", expireAfter="1h"), pod()],
                ),
                ("do-not-evict", "DoNotDisrupt", [old_pool(), marked("karpenter.sh/do-not-evict")]),
                ("which v1 does not know", None, [marked("karpenter.sh/do-not-evict")]),
            ]
        )


if __name__ == "__main__":
    unittest.main()
