"""--time-limit and Ctrl-C."""

import json
import os
import signal
import subprocess
import tempfile
import unittest

import objects as k
from harness import NO_CLUSTER, STOWAGE, Plan, as_list, run, seeds
from random_cluster import random_cluster
from referee import Referee

STOPPED = "the search was stopped early"


class Stopping(unittest.TestCase):
    def test_a_limit_that_is_over_still_gives_a_legal_plan_and_a_true_bound(self):
        for seed in seeds(20):
            with self.subTest(seed=seed):
                plan = Plan(random_cluster(seed, extras=seed % 2), "--time-limit=0s")
                self.assertIn(STOPPED, str(plan.data["warnings"]))

    def test_a_limit_that_is_not_reached_changes_nothing(self):
        cluster = random_cluster(1)
        self.assertEqual(Plan(cluster, "--time-limit=1h").data, Plan(cluster).data)

    def test_a_bad_limit_is_refused(self):
        done = run("plan", "--time-limit=soon", "-f", "-")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--time-limit", done.stderr)

    def test_ctrl_c_gives_the_best_plan_so_far(self):
        pods = [k.pod(f"job{n}-0", 0.3 + n % 97 / 50, 1 + n % 13) for n in range(600)]
        cluster = [k.pool(), *k.linear_types(), *pods]
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            file.write(as_list(cluster))
            file.flush()
            with subprocess.Popen(
                [STOWAGE, "plan", "-o", "json", "--effort=best", "--threads=1", "-f", file.name],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | NO_CLUSTER,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                # A second thread shows that the search has begun.
                while process.poll() is None and len(os.listdir(f"/proc/{process.pid}/task")) < 2:
                    pass
                process.send_signal(signal.SIGINT)
                plan = json.load(process.stdout)
        self.assertEqual((process.returncode, plan["unplaced"]), (0, []))
        self.assertIn(STOPPED, str(plan["warnings"]))
        Referee(cluster).replay(plan)


if __name__ == "__main__":
    unittest.main()
