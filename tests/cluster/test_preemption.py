"""For one pending pod, Stowage and the real kube-scheduler must pick the same node and victims."""

import argparse
import json
import subprocess
import sys

from control_plane import ControlPlane
from programs import STOWAGE, require_programs
from stage import staged
from vocabulary import HOST, REQUIRED, ZONE, ZONES, Dice, make

NAMESPACE = "shop"
PRIORITIES = {"scrap": -5, "low": 10, "middle": 20, "high": 30}
APPS = ("web", "db", "cache")


def random_pod(dice, name, priority, cpus):
    requests = {"cpu": dice.choice(cpus), "memory": dice.choice(("512Mi", "1Gi", "2Gi"))}
    container = {"name": "app", "image": "app", "resources": {"requests": requests}}
    if dice.chance(0.15):
        container["ports"] = [{"containerPort": 80, "hostPort": 80}]
    spec = {"containers": [container], "priorityClassName": priority}
    return make("Pod", name, NAMESPACE, labels={"app": dice.choice(APPS)}, spec=spec)


def anti_affinity(dice):
    selector = {"matchLabels": {"app": dice.choice(APPS)}}
    term = {"labelSelector": selector, "topologyKey": dice.choice((HOST, HOST, ZONE))}
    return {"podAntiAffinity": {REQUIRED: [term]}}


def full_node(dice, name, minutes):
    """A node and its pods. No two pods start at once, or the scheduler would choose at random."""
    room = {"cpu": "4", "memory": "8Gi", "pods": dice.choice(("4", "110"))}
    ready = [{"type": "Ready", "status": "True"}]
    labels = {HOST: name, ZONE: dice.choice(ZONES)}
    yield make("Node", name, labels=labels, status={"allocatable": room, "conditions": ready})
    shares = dice.choice(("1111", "211", "22", "31", "1111", "111"))
    for index, cpus in enumerate(shares):
        pod = random_pod(dice, f"{name}-{index}", dice.choice(list(PRIORITIES)), [cpus])
        pod["spec"]["nodeName"] = name
        if dice.chance(0.05):
            pod["spec"]["affinity"] = anti_affinity(dice)
        started = f"2024-01-01T00:{minutes.pop():02}:00Z"
        pod["status"] = {"phase": "Running", "startTime": started, "conditions": ready}
        yield pod


def budget(dice, app, pods):
    healthy = sum(pod["metadata"]["labels"]["app"] == app for pod in pods)
    allowed = min(healthy, dice.choice((0, 0, 1, 2)))
    spec = {"selector": {"matchLabels": {"app": app}}, "minAvailable": healthy - allowed}
    status = {
        "observedGeneration": 1,
        "disruptionsAllowed": allowed,
        "currentHealthy": healthy,
        "desiredHealthy": healthy - allowed,
        "expectedPods": healthy,
    }
    return make("PodDisruptionBudget", app, NAMESPACE, spec=spec, status=status)


def preemptor(dice):
    pod = random_pod(dice, "preemptor", dice.choice(("middle", "high", "high")), "2234")
    if dice.chance(0.05):
        pod["spec"]["priorityClassName"] = "polite"
    if dice.chance(0.25):
        pod["spec"]["affinity"] = anti_affinity(dice)
    if dice.chance(0.25):
        pod["spec"]["topologySpreadConstraints"] = [
            {
                "labelSelector": {"matchLabels": pod["metadata"]["labels"]},
                "topologyKey": dice.choice((HOST, ZONE)),
                "maxSkew": 1,
                "whenUnsatisfiable": "DoNotSchedule",
            }
        ]
    return pod


def crowded_cluster(seed):
    dice = Dice(seed)
    minutes = dice.sample(range(60), 60)
    objects = [make("Namespace", NAMESPACE)]
    objects += [make("PriorityClass", name, value=value) for name, value in PRIORITIES.items()]
    objects.append(make("PriorityClass", "polite", value=40, preemptionPolicy="Never"))
    for index in range(dice.randint(2, 6)):
        objects += full_node(dice, f"n{index}", minutes)
    pods = [item for item in objects if item["kind"] == "Pod"]
    return [*objects, *(budget(dice, app, pods) for app in dice.some(APPS, 0, 2)), preemptor(dice)]


def scheduler_choice(plane, pod):
    def decided():
        status = plane.api.get(pod)["status"]
        return status.get("conditions") and status

    # With this gate off, the victims are deleted before the pod's status is written.
    plane.start_scheduler(feature_gates="SchedulerAsyncPreemption=false")
    try:
        status = plane.wait_for("the scheduler's decision", decided)
    finally:
        plane.stop("kube-scheduler")
    victims = [p["metadata"] for p in plane.api.list("Pod") if "deletionTimestamp" in p["metadata"]]
    return status.get("nominatedNodeName"), sorted(f"{NAMESPACE}/{v['name']}" for v in victims)


def stowage_choice(objects):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    command = [STOWAGE, "plan", "-o", "json", "--no-consolidate", "-f", "-"]
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    steps = json.loads(done.stdout)["steps"]
    homes = {step["pod"]: step["node"] for step in steps if step["op"] == "bind"}
    victims = sorted(step["pod"] for step in steps if step["op"] == "preempt")
    return homes.get(f"{NAMESPACE}/preemptor"), victims


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1, help="that of the first cluster")
    options = parser.parse_args()
    require_programs()
    preemptions = disagreements = 0
    with ControlPlane() as plane:
        for seed in range(options.seed, options.seed + options.clusters):
            wanted = crowded_cluster(seed)
            with staged(plane.api, wanted) as objects:
                theirs, ours = scheduler_choice(plane, wanted[-1]), stowage_choice(objects)
            preemptions += bool(theirs[1])
            if theirs != ours:
                disagreements += 1
                print(f"seed {seed}\n  kube-scheduler: {theirs}\n  stowage:        {ours}")
    print(f"{options.clusters} clusters, {preemptions} preemptions, {disagreements} disagreements.")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
