"""Inputs that are large enough to be read and searched on several threads."""

import json
import random
import unittest

import objects as k
from harness import Plan, output_for, run, seeds
from random_cluster import add_extras, random_rules

NOW = "--now=2026-06-01T00:00:00Z"


def large_cluster(seed):
    """300 nodes, a third full, and pending pods. Any rule may tie one workload to another."""
    rng, types = random.Random(seed), k.linear_types()[:2]
    limits = {"limits": {"cpu": 1250}} if seed % 3 == 0 else {}
    items = [*types, k.pool(disruption={"budgets": [{"nodes": "100%"}]}, **limits)]
    items += [k.node_of(f"n{n}", types[1], k.ZONES[n % 3]) for n in range(300)]
    apps = [f"app{n}" for n in range(120)]
    for number, app in enumerate(apps):
        rules = random_rules(rng, app, apps) if rng.random() < 0.5 else {}
        rules = add_extras(rng, rules, app, apps) if seed % 2 and rng.random() < 0.2 else rules
        rules.pop("gpus", None)
        size = rng.choice((0.3, 0.7, 1.1, 1.7)), rng.choice((1, 2, 5))
        for replica in range(3):
            home = f"n{3 * number + replica}" if number < 100 else None
            items.append(k.pod(f"{app}-{replica}", *size, on=home, **rules))
    return items


def padded_pods(count):
    """Strings full of what could be mistaken for the end of an item, at every alignment."""
    rng = random.Random(1)
    noise = ["".join(rng.choices('\\\\\\"{}[], x', k=rng.randint(0, 2000))) for _ in range(count)]
    return [
        k.pod(f"p{n}-0", 0.001, 0.001, meta={"annotations": {"note": text}})
        for n, text in enumerate(noise)
    ]


def one_a_line(lines):
    return '{"kind": "List", "items": [\n' + ",\n".join(lines) + "\n]}"


class Searching(unittest.TestCase):
    def test_the_plan_is_legal_and_the_same_for_any_number_of_threads(self):
        for seed in seeds(3):
            items = large_cluster(seed)
            flags = (NOW, "--effort=fast", *(["--max-evictions=120"] if seed % 3 == 2 else []))
            with self.subTest(seed=seed):
                plan = Plan(items, "--threads=1", *flags)
                self.assertLess(plan.cost, plan.summary["costBefore"])
                for threads in (2, 5):
                    again = Plan(items, f"--threads={threads}", *flags, refereed=False)
                    self.assertEqual(again.data, plan.data)

    def test_parts_together_keep_to_the_eviction_cap(self):
        plan = Plan(large_cluster(4), NOW, "--effort=fast", "--threads=3", "--max-evictions=90")
        self.assertTrue(80 <= plan.summary["evictions"] <= 90, plan.summary)

    def test_a_bad_count_is_refused(self):
        done = run("plan", "--threads=many", "-f", "-")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--threads", done.stderr)


class Reading(unittest.TestCase):
    def test_no_item_is_lost_or_reordered(self):
        pods = padded_pods(1500)
        newer = k.pod("p0-0", 0.001, 0.001, nodeSelector={"absent": "yes"})
        items = [k.node("n", 64, pods=2000), *pods, newer]
        plan = json.loads(output_for(items, "plan", "-o", "json", "--threads=4", "--effort=fast"))
        self.assertEqual([each["pod"] for each in plan["unplaced"]], ["default/p0-0"])
        self.assertEqual(len(plan["steps"]), 1499)

    def test_the_first_fault_is_reported_with_its_line(self):
        lines = [json.dumps(pod) for pod in padded_pods(1500)]
        bad_quantity = json.dumps(k.pod("odd", 1)).replace("1000m", "much")
        cases = [
            ({1200: '{"a": tru}'}, "line 1202: invalid JSON"),
            ({700: '{"a" 1}', 701: bad_quantity, 1400: "{]"}, "line 702: invalid JSON"),
            ({700: bad_quantity, 701: '{"a" 1}', 720: "{} {}"}, "Pod default/odd"),
            ({1499: '{"a": "'}, "line 1501: the JSON ends early"),
        ]
        for faults, message in cases:
            text = one_a_line(faults.get(n, line) for n, line in enumerate(lines))
            for threads in (1, 4):
                with self.subTest(message=message, threads=threads):
                    done = run("plan", f"--threads={threads}", "-f", "-", stdin=text)
                    self.assertEqual((done.returncode, done.stdout), (2, ""))
                    self.assertIn(message, done.stderr)


if __name__ == "__main__":
    unittest.main()
