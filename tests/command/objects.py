"""Builds Kubernetes objects for tests. CPU is given in cores and memory in GiB."""

ZONE = "topology.kubernetes.io/zone"
HOST = "kubernetes.io/hostname"
TYPE = "node.kubernetes.io/instance-type"
POOL = "karpenter.sh/nodepool"
CAPACITY = "karpenter.sh/capacity-type"
GPU = "nvidia.com/gpu"
NFD = "nfd.k8s-sigs.io/v1alpha1"
GANG = "scheduling.x-k8s.io/pod-group"
KEEP = "karpenter.sh/do-not-disrupt"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
ZONES = ("a", "b", "c")
LONG_AGO = "2026-01-01T00:00:00Z"


def make(api, kind, name, labels=None, annotations=None, created=LONG_AGO, **body):
    meta = {"name": name, "creationTimestamp": created}
    meta |= {"labels": labels or {}, "annotations": annotations or {}}
    return {"apiVersion": api, "kind": kind, "metadata": meta, **body}


def amounts(cpu, memory, gpus=0, pods=None):
    given = {"cpu": f"{round(cpu * 1000)}m", "memory": f"{round(memory * 1024)}Mi"}
    return given | ({GPU: str(gpus)} if gpus else {}) | ({"pods": str(pods)} if pods else {})


def instance_type(name, cpu, memory, price, gpus=0, pods=110, labels=None, offerings=None):
    size = amounts(cpu, memory, gpus, pods)
    offerings = offerings or [
        {"zone": z, "capacityType": "on-demand", "price": price} for z in ZONES
    ]
    spec = {"capacity": size, "allocatable": size, "offerings": offerings}
    return make("stowage.dev/v1", "InstanceType", name, labels, spec=spec)


def linear_types():
    """s, m, l and x: 2, 4, 8 and 16 cores with 4 GiB each, at 0.05 a core."""
    sizes = zip("smlx", (2, 4, 8, 16), strict=True)
    return [instance_type(name, cpu, 4 * cpu, round(0.05 * cpu, 2)) for name, cpu in sizes]


def need(key, operator, *values, **more):
    return {"key": key, "operator": operator, "values": list(values), **more}


def taint(key, effect="NoSchedule", value=None):
    return {"key": key, "effect": effect} | ({"value": value} if value else {})


def tolerate(key):
    return [{"key": key, "operator": "Exists"}]


def pool(name="default", requirements=(), labels=None, template=None, **spec):
    inner = {"requirements": list(requirements), "expireAfter": "Never", **(template or {})}
    spec["template"] = {"metadata": {"labels": labels or {}}, "spec": inner}
    return make("karpenter.sh/v1", "NodePool", name, spec=spec)


def node(name, cpu, memory=None, gpus=0, pods=110, zone="a", labels=None, meta=None, **spec):
    size = amounts(cpu, 4 * cpu if memory is None else memory, gpus, pods)
    status = {"capacity": size, "allocatable": size}
    status["conditions"] = [{"type": "Ready", "status": "True"}]
    labels = {HOST: name, ZONE: zone, **(labels or {})}
    return make("v1", "Node", name, labels, **(meta or {}), spec=spec, status=status)


def node_of(name, kind, zone="a", in_pool="default", capacity="on-demand", labels=None, **more):
    """A node of an instance type, as a pool would have launched it."""
    given = {TYPE: kind["metadata"]["name"], CAPACITY: capacity, **kind["metadata"]["labels"]}
    given |= ({POOL: in_pool} if in_pool else {}) | (labels or {})
    made = node(name, 1, zone=zone, labels=given, **more)
    made["status"] |= {key: kind["spec"][key] for key in ("capacity", "allocatable")}
    return made


def pod_spec(cpu, memory=0.25, gpus=0, port=None, **spec):
    container = {
        "name": "main",
        "image": "app",
        "resources": {"requests": amounts(cpu, memory, gpus)},
    }
    if gpus:
        container["resources"]["limits"] = {GPU: str(gpus)}
    if port:
        container["ports"] = [{"containerPort": port, "hostPort": port}]
    return {"containers": [container], **spec}


def pod(name, cpu, memory=0.25, on=None, app=None, owner="ReplicaSet", meta=None, **spec):
    """Its `app` label and its owner's name are its own name up to the last dash."""
    app = app or name.rsplit("-", 1)[0]
    spec = pod_spec(cpu, memory, **spec) | ({"nodeName": on} if on else {})
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    made = make(
        "v1", "Pod", name, {"app": app}, **(meta or {}), spec=spec, status=status if on else {}
    )
    made["metadata"]["namespace"] = "default"
    if owner:
        made["metadata"]["ownerReferences"] = [{"kind": owner, "name": app, "controller": True}]
    return made


def pods(app, count, cpu, memory=0.25, **more):
    return [pod(f"{app}-{i}", cpu, memory, **more) for i in range(count)]


def gang(name, size, least, cpu=1, **more):
    members = pods(name, size, cpu, owner="Job", **more)
    for member in members:
        member["metadata"]["labels"][GANG] = name
    group = make("scheduling.x-k8s.io/v1alpha1", "PodGroup", name, spec={"minMember": least})
    return [group, *members]


def controller(kind, name, cpu, memory=0.25, spec=None, **template_spec):
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": pod_spec(cpu, memory, **template_spec),
    }
    spec = {"selector": selecting(name), "template": template, **(spec or {})}
    return make("apps/v1", kind, name, spec=spec)


def stored(made):
    """As an API server returns it."""
    return made | {"metadata": made["metadata"] | {"uid": "1"}}


def selecting(app):
    return {"matchLabels": {"app": app}}


def apart_from(app, key=HOST):
    return {"podAntiAffinity": {REQUIRED: [{"labelSelector": selecting(app), "topologyKey": key}]}}


def beside(app, key=HOST):
    return {"podAffinity": {REQUIRED: [{"labelSelector": selecting(app), "topologyKey": key}]}}


def on_nodes(*requirements):
    terms = [{"matchExpressions": list(requirements)}]
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}


def spread(app, key=ZONE, skew=1, when="DoNotSchedule", **more):
    constraint = {"maxSkew": skew, "topologyKey": key, "whenUnsatisfiable": when}
    return constraint | {"labelSelector": selecting(app), **more}


def prefer_nodes(*weighted):
    terms = [{"weight": w, "preference": {"matchExpressions": [rule]}} for w, rule in weighted]
    return {"nodeAffinity": {PREFERRED: terms}}


def prefer_pods(kind, app, key=HOST):
    term = {"labelSelector": selecting(app), "topologyKey": key}
    return {kind: {PREFERRED: [{"weight": 100, "podAffinityTerm": term}]}}


def offering(made, resources):
    """The node, with these extended resources as well."""
    return made | {
        "status": made["status"]
        | {field: made["status"][field] | resources for field in ("capacity", "allocatable")}
    }


def node_feature(on="n", name=None, namespace="nfd", labels=None, **features):
    """`flags`, `attributes` and `instances` each map a feature's name to its elements."""
    shapes = {
        "flags": lambda names: {each: {} for each in names},
        "attributes": dict,
        "instances": lambda instances: [{"attributes": each} for each in instances],
    }
    features = {
        kind: {feature: {"elements": shapes[kind](given)} for feature, given in group.items()}
        for kind, group in features.items()
    }
    made = make(NFD, "NodeFeature", name or on, {"nfd.node.kubernetes.io/node-name": on})
    made["metadata"]["namespace"] = namespace
    return made | {"spec": {"features": features, "labels": labels or {}}}


def feature_rules(*rules, name="rules"):
    named = [{"name": f"r{i}"} | rule for i, rule in enumerate(rules)]
    return make(NFD, "NodeFeatureRule", name, spec={"rules": named})
