"""Seeded clusters that mix every hard constraint."""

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


def awkward_types(rng):
    """Sizes that pods of a few cores fill badly, so that whole patterns beat repacking."""
    types = []
    for cpu, ratio in rng.sample([(c, r) for c in (4, 6, 8, 12) for r in (2, 4, 8)], 5):
        price = round(cpu * (0.03 + 0.004 * ratio) * rng.uniform(0.85, 1.15), 3)
        types.append(k.instance_type(f"t{cpu}x{ratio}", cpu, cpu * ratio, price))
    return types


def rival_pools(rng, cores):
    """Two pools, with any of weights, minValues and a limit near `cores`."""
    pools = []
    for name, labels in (("default", {}), ("other", {"team": "x"})):
        varied = [k.need(k.TYPE, "Exists", minValues=2)] * (rng.random() < 0.3)
        spec = (
            {"limits": {"cpu": round(cores * rng.uniform(0.4, 1.2))}} if rng.random() < 0.4 else {}
        )
        spec |= {"weight": rng.choice((0, 10)), "disruption": {"budgets": [{"nodes": "100%"}]}}
        pools.append(k.pool(name, varied, labels, **spec))
    return pools


def crowded_cluster(seed, nodes, pending):
    """Nodes that hold few pods each, about `pending` pods more, and every kind of rule. Running
    pods have room, but may break other rules."""
    rng = random.Random(seed)
    types = awkward_types(rng)
    items = [*types, *rival_pools(rng, 8 * nodes + 2 * pending)]
    room = {}
    for number in range(nodes):
        kind, pool = rng.choice(types), rng.choice(("default", "other"))
        labels = {"team": "x"} if pool == "other" else {}
        items.append(k.node_of(f"n{number}", kind, rng.choice(k.ZONES), pool, labels=labels))
        cpu, ratio = map(int, kind["metadata"]["name"][1:].split("x"))
        room[f"n{number}"] = (cpu, cpu * ratio)
    running = round(nodes * rng.uniform(1, 2))
    apps = [f"app{n}" for n in range(max((running + pending) // 12, 3))]
    strictness, has_extras = rng.choice((0.1, 0.3, 0.8)), rng.random() < 0.4
    for app in apps:
        cpu, memory = rng.choice((0.75, 1.25, 1.75, 2.5, 3.5)), rng.choice((1, 3, 5, 7))
        rules = random_rules(rng, app, apps) if rng.random() < strictness else {}
        rules = add_extras(rng, rules, app, apps) if has_extras and rng.random() < 0.3 else rules
        rules.pop("gpus", None)
        if pending and rng.random() < 0.1:
            items += k.gang(app, 6, rng.randint(3, 6), cpu, memory=memory, **rules)
            continue
        for replica in range(12):
            home = (
                f"n{rng.randrange(nodes)}" if rng.randrange(running + pending) < running else None
            )
            if home and (room[home][0] < cpu or room[home][1] < memory):
                continue
            if home:
                room[home] = (room[home][0] - cpu, room[home][1] - memory)
            items.append(k.pod(f"{app}-{replica}", cpu, memory, on=home, **rules))
    return items
