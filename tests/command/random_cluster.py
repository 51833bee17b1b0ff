"""Small seeded clusters that mix every hard constraint."""

import random

import objects as k
from referee import Referee


def random_types(rng):
    types = []
    for cpu in rng.sample((1, 2, 4, 8, 16), rng.randint(2, 4)):
        for ratio in rng.sample((2, 4, 8), rng.randint(1, 2)):
            price = round(cpu * (0.03 + 0.004 * ratio) * rng.uniform(0.9, 1.1), 3)
            slots = rng.choice((4, 8, 110))
            types.append(k.instance_type(f"t{cpu}x{ratio}", cpu, cpu * ratio, price, pods=slots))
    return types + [k.instance_type("g", 8, 32, 0.9, gpus=2)] * rng.randint(0, 1)


def random_pools(rng):
    zones = [k.need(k.ZONE, "In", *rng.sample(k.ZONES, 2))] if rng.random() < 0.2 else []
    limits = {"limits": {"cpu": rng.choice((8, 16, 32))}} if rng.random() < 0.2 else {}
    pools = [k.pool("default", zones, **limits)]
    if rng.random() < 0.3:
        template = {"taints": [k.taint("team")] * rng.randint(0, 1)}
        pools.append(
            k.pool("other", labels={"team": "x"}, template=template, weight=rng.choice((0, 10)))
        )
    return pools


def random_rules(rng, app, apps):
    rules, key = {}, rng.choice((k.HOST, k.ZONE))
    if rng.random() < 0.3:
        options = rng.choice(
            (
                {},
                {},
                {"minDomains": 3},
                {"nodeTaintsPolicy": "Honor"},
                {"nodeAffinityPolicy": "Ignore"},
            )
        )
        keys = rng.choice(([k.ZONE], [k.ZONE], [k.HOST], [k.ZONE, k.HOST]))
        subject = app if rng.random() < 0.9 else rng.choice(apps)
        rules["topologySpreadConstraints"] = [
            k.spread(subject, key, rng.randint(1, 2), **options) for key in keys
        ]
    if rng.random() < 0.2:
        rules["affinity"] = k.apart_from(rng.choice((app, app, *apps)), key)
    elif rng.random() < 0.12:
        rules["affinity"] = k.beside(rng.choice(apps), key)
    if rng.random() < 0.15:
        rules["nodeSelector"] = rng.choice(({k.ZONE: rng.choice(k.ZONES)}, {"team": "x"}))
    chances = {"tolerations": (0.4, k.tolerate("team")), "port": (0.08, 80), "gpus": (0.08, 1)}
    rules |= {field: value for field, (chance, value) in chances.items() if rng.random() < chance}
    return rules | {"priority": rng.choice((0, 0, 0, 100)), "preemptionPolicy": "Never"}


def add_extras(rng, rules, app, apps):
    """Preferences, and leave to preempt."""
    key = rng.choice((k.HOST, k.ZONE))
    wishes = [
        k.prefer_nodes((50, k.need(k.ZONE, "In", "b"))),
        k.prefer_pods("podAntiAffinity", app, key),
        k.prefer_pods("podAffinity", rng.choice(apps), key),
    ]
    soft = [k.spread(app, key, when="ScheduleAnyway")]
    rules = (
        rng.choice(({"affinity": rng.choice(wishes)}, {"topologySpreadConstraints": soft}, {}))
        | rules
    )
    return rules | {"preemptionPolicy": "PreemptLowerPriority", "priority": rng.randint(0, 3)}


def random_cluster(seed, running=0.5, protected=0.0, extras=False):
    """`running` is the chance that a pod already has a node, if one can take it."""
    rng = random.Random(seed)
    types, pools = random_types(rng), random_pools(rng)
    daemons = [k.controller("DaemonSet", "agent", 0.1, 0.125, tolerations=[{"operator": "Exists"}])]
    state = Referee(types + pools + daemons * rng.randint(0, 1))
    for i, offer in enumerate(rng.choices(state.offers, k=rng.randint(0, 6))):
        given = offer["metadata"]["labels"]
        step = {"node": f"n{i}", "pool": given[k.POOL], "instanceType": given[k.TYPE]}
        trial = Referee(state.result())
        try:
            trial.launch(step | {"zone": given[k.ZONE], "capacityType": "on-demand"})
        except AssertionError:
            continue
        state = trial
    apps = [f"app{i}" for i in range(rng.randint(1, 6))]
    for app in apps:
        size = rng.choice((0.25, 0.5, 1, 1.5, 3)), rng.choice((0.5, 1, 2, 6))
        count, rules = rng.randint(1, 5), random_rules(rng, app, apps)
        for pod in k.pods(
            app, count, *size, **(add_extras(rng, rules, app, apps) if extras else rules)
        ):
            homes = [name for name, node in state.nodes.items() if not state.refusal(pod, node)]
            state.pods[pod["metadata"]["name"]] = pod
            if protected and rng.random() < protected:
                pod["metadata"]["annotations"][k.KEEP] = "true"
            if homes and rng.random() < running:
                state.put(pod, rng.choice(homes))
    if rng.random() < (0.5 if extras else 0.15):
        return [item for item in state.result() if item["kind"] != "NodePool"]
    return state.result()
