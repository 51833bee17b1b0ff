"""What must hold of the plan for any cluster. STOWAGE_SEEDS=FIRST:LAST runs more of them."""

import functools
import itertools
import random
import unittest

import objects as k
from harness import Plan, seeds
from random_cluster import random_cluster, random_types
from referee import quantity, requests


def cheapest_fleet(types, pods):
    """The exact optimum for pods without rules, over every way to group them."""

    def price(group):
        load = sum((requests(pods[i]) for i in group[1:]), requests(pods[group[0]]))
        fitting = [
            t
            for t in types
            if all(n <= quantity(t["spec"]["allocatable"][r]) for r, n in load.items())
        ]
        return min((t["spec"]["offerings"][0]["price"] for t in fitting), default=float("inf"))

    @functools.cache
    def best(rest):
        groups = (
            (rest[0], *more)
            for n in range(len(rest))
            for more in itertools.combinations(rest[1:], n)
        )
        return (
            min(price(g) + best(tuple(i for i in rest if i not in g)) for g in groups)
            if rest
            else 0
        )

    return best(tuple(range(len(pods))))


class Properties(unittest.TestCase):
    def test_plans_are_legal_and_leave_out_no_pod_that_fits(self):
        for seed in seeds(60):
            with self.subTest(seed=seed):
                plan = Plan(random_cluster(seed), "--effort", "fast")
                for pod, node in itertools.product(plan.after.pending(), plan.after.nodes.values()):
                    self.assertIsNotNone(plan.after.refusal(pod, node))
                self.assertLessEqual(set(plan.launched("node")), set(plan.where.values()))

    def test_plans_with_preferences_and_preemption_are_legal(self):
        switches = ([], ["--preference-cost=0.05"], ["--strategy=spread"], ["--max-evictions=1"])
        for seed in seeds(60):
            with self.subTest(seed=seed):
                plan = Plan(random_cluster(seed, extras=True), "--effort=fast", *switches[seed % 4])
                self.assertEqual(plan.summary["evictions"], len(plan.steps("move", "preempt")))
                self.assertLessEqual(plan.summary["evictions"], 1 if seed % 4 == 3 else 99)

    def test_the_portable_path_gives_the_same_plan(self):
        for seed in seeds(8):
            with self.subTest(seed=seed):
                items = random_cluster(seed, running=0.2)
                self.assertEqual(
                    Plan(items, "--effort=fast").data,
                    Plan(items, "--effort=fast", "--no-simd").data,
                )

    def test_a_few_plain_pods_get_the_cheapest_fleet(self):
        for seed in seeds(12):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                types = [*random_types(rng), k.instance_type("roomy", 4, 16, 0.4)]
                pods = [
                    k.pod(f"p{i}-0", rng.choice((0.5, 1, 1.5, 3)), rng.choice((1, 2, 7)))
                    for i in range(7)
                ]
                # Within 0.1%, a more even fleet may be preferred.
                self.assertLessEqual(
                    Plan([*types, k.pool(), *pods]).cost, cheapest_fleet(types, pods) * 1.001
                )


if __name__ == "__main__":
    unittest.main()
