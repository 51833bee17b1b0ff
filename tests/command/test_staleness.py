"""When the nodes that Stowage launched count as expired or drifted."""

import unittest

import objects as k
from harness import Plan

TYPES = S, M, L, X = k.linear_types()
HELD = {"karpenter.sh/do-not-disrupt": "true", "stowage.dev/hold": "true"}
CREATED = "2026-01-01T00:00:00Z"


def reasons(annotations, now, *more):
    """Why a full node goes."""
    node = k.node_of("n", S)
    node["metadata"] |= {"annotations": annotations, "creationTimestamp": CREATED}
    plan = Plan([*TYPES, node, k.pod("p-0", 2, on="n"), *more], "--now", now)
    return [step["reason"] for step in plan.data["steps"] if step["op"] == "remove"]


class Staleness(unittest.TestCase):
    def test_a_held_node_goes_before_karpenter_would_delete_it(self):
        for lifetime, before, due in (
            ("10h", "2026-01-01T08:59:59Z", "2026-01-01T09:00:00Z"),
            ("720h", "2026-01-29T23:59:59Z", "2026-01-30T00:00:00Z"),
        ):
            pool = k.pool(template={"expireAfter": lifetime})
            with self.subTest(lifetime):
                self.assertEqual(reasons(HELD, before, pool), [])
                self.assertEqual(reasons(HELD, due, pool), ["Expired"])
                self.assertEqual(reasons({}, due, pool), [])

    def test_the_replacement_of_a_drifted_node_is_not_replaced_in_its_first_hour(self):
        claim = {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodeClaim",
            "metadata": {"name": "c"},
            "status": {"nodeName": "n", "conditions": [{"type": "Drifted", "status": "True"}]},
        }
        marked = {"stowage.dev/replaces-drifted": "true"}
        self.assertEqual(reasons({}, CREATED, k.pool(), claim), ["Drifted"])
        self.assertEqual(reasons(marked, "2026-01-01T00:59:59Z", k.pool(), claim), [])
        self.assertEqual(reasons(marked, "2026-01-01T01:00:00Z", k.pool(), claim), ["Drifted"])


if __name__ == "__main__":
    unittest.main()
