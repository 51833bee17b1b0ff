"""Seeded random clusters, whose pending pods use every hard constraint."""

from storage import Storage
from vocabulary import HOST, NAMESPACES, REGION, REQUIRED, ZONE, ZONES, Dice, make

NODE_LABELS = {ZONE: ZONES, REGION: ("east", "west"), "disk": ("ssd", "hdd", ""), "rack": "1279x"}
POD_LABELS = {"app": ("web", "db", "cache"), "tier": ("front", "back"), "rev": ("1", "2")}
NAMESPACE_LABELS = {"team": ("red", "blue"), "kubernetes.io/metadata.name": NAMESPACES}
TOPOLOGY_KEYS = (HOST, HOST, ZONE, ZONE, REGION, "rack")
TAINT_KEYS = ("gpu", "team", "node.kubernetes.io/unschedulable", "node.kubernetes.io/not-ready")
EFFECTS = ("NoSchedule", "NoExecute", "PreferNoSchedule")

# Round amounts make exact fits common, and odd ones test the rounding.
REQUESTS = {
    "cpu": ("0", "250m", "500m", "500m", "1", "1", "2", "1001m", "0.4995"),
    "memory": ("0", "512Mi", "1Gi", "1Gi", "2Gi", "1G", "1073741824500m", "5e8"),
    "ephemeral-storage": ("1Gi", "5Gi", "10Gi"),
    "hugepages-2Mi": ("64Mi", "128Mi"),
    "example.com/gpu": ("0", "1", "2"),
}
ALLOCATABLE = {
    "cpu": ("2", "4", "4", "3500m", "8"),
    "memory": ("4Gi", "6Gi", "8Gi", "8G"),
    "ephemeral-storage": (None, "10Gi", "20Gi", "20Gi"),
    "hugepages-2Mi": (None, "128Mi", "256Mi"),
    "example.com/gpu": (None, "1", "2", "4"),
    "pods": ("2", "4", "6", "110", "110", "110", "110"),
}

# The first filter to refuse a node hides the others. So each cluster stresses a few themes, and
# uses the rest sparingly.
THEMES = ("resources", "taints", "selection", "ports", "affinity", "spread", "volumes", "devices")
INTRICATE = ("affinity", "spread", "volumes")


class Scenario:
    """`objects` are in order of creation. Those with a deletionTimestamp are to be deleted."""

    def __init__(self, seed, nodes=8, running=20, pending=30):
        self.dice = dice = Dice(seed)
        rota = INTRICATE + THEMES
        self.themes = {rota[seed % len(rota)], *dice.some(rota, 0, 1)}
        self.nodes = [f"n{index}" for index in range(nodes)]
        self.objects = [
            make("Namespace", name, labels=dice.labels({"team": NAMESPACE_LABELS["team"]}, 0.7))
            for name in NAMESPACES
        ]
        overhead = {"podFixed": {"cpu": "250m", "memory": "512Mi"}}
        self.objects.append(make("RuntimeClass", "sandbox", handler="sandbox", overhead=overhead))
        self.objects += map(self._node, self.nodes)
        self.storage = Storage(dice, self.nodes, self.objects)
        least = running if "spread" in self.themes else running // 4
        for index in range(dice.randint(least, running)):
            self._add_pod(f"r{index}", dice.choice(self.nodes))
        for index in range(pending):
            self._add_pod(f"p{index}", None)

    def _uses(self, theme, chance):
        return self.dice.chance(chance if theme in self.themes else chance / 12)

    def _node(self, name):
        dice = self.dice
        labels = dice.labels(NODE_LABELS, 0.9) | dice.labels({HOST: [name]}, 0.95)
        if dice.chance(0.1):
            labels.pop(REGION, None)
            if (zone := labels.pop(ZONE, None)) and dice.chance(0.5):
                labels["failure-domain.beta.kubernetes.io/zone"] = zone
        spec = {"unschedulable": self._uses("taints", 0.25)}
        if self._uses("taints", 0.6) or self._uses("spread", 0.2):
            spec["taints"] = [
                {"key": key, "value": dice.choice(("", "a", "b")), "effect": dice.choice(EFFECTS)}
                for key in dice.some(TAINT_KEYS, 1, 2)
            ]
        room = {key: amount for key, all in ALLOCATABLE.items() if (amount := dice.choice(all))}
        if not self._uses("resources", 1):
            room |= {"cpu": "16", "memory": "32Gi", "pods": "110"}
        ready = {"type": "Ready", "status": "True" if dice.chance(0.9) else "False"}
        status = {"allocatable": room, "capacity": room, "conditions": [ready]}
        return make("Node", name, labels=labels, spec=spec, status=status)

    def _add_pod(self, name, node):
        dice = self.dice
        namespace = NAMESPACES[0] if dice.chance(0.65) else dice.choice(NAMESPACES)
        spec = self._containers()
        pod = make("Pod", name, namespace, labels=dice.labels(POD_LABELS, 0.8), spec=spec)
        affinity = spec["affinity"] = {}
        if self._uses("taints", 0.7) or self._uses("spread", 0.2):
            spec["tolerations"] = dice.several(self._toleration, 1, 3)
        if self._uses("affinity", 0.2 if node else 0.45):
            affinity["podAntiAffinity"] = {REQUIRED: dice.several(self._pod_term, 1, 2)}
        if self._uses("affinity", 0.45):
            affinity["podAffinity"] = {REQUIRED: dice.several(self._pod_term, 1, 2)}
        if node:
            self._settle(pod, node)
        else:
            self._constrain(pod)
        self.objects.append(pod)
        if self._uses("volumes", 0.85):
            self.storage.add_volumes(pod)

    def _settle(self, pod, node):
        dice = self.dice
        pod["spec"]["nodeName"] = node
        phase = dice.choice(("Succeeded", "Failed", "Pending")) if dice.chance(0.15) else "Running"
        pod["status"] = {"phase": phase}
        if phase == "Running" and dice.chance(0.15):
            pod["metadata"]["deletionTimestamp"] = True
        if phase == "Running" and self._uses("resources", 0.3):
            pod["status"] |= self._resize(pod["spec"])

    def _constrain(self, pod):
        dice, spec = self.dice, pod["spec"]
        if self._uses("selection", 0.3) or self._uses("spread", 0.15):
            key = dice.choice(list(NODE_LABELS))
            spec["nodeSelector"] = {key: dice.choice(NODE_LABELS[key])}
        if self._uses("selection", 0.8) or self._uses("spread", 0.2):
            terms = dice.several(self._node_term, 1, 3)
            spec["affinity"]["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}
        if self._uses("spread", 0.85):
            keys = dict.fromkeys(dice.several(lambda: dice.choice(TOPOLOGY_KEYS), 1, 2))
            spec["topologySpreadConstraints"] = [self._spread(key) for key in keys]
        if self._uses("devices", 0.4):
            spec["resourceClaims"] = [self._device(pod, name) for name in dice.some("ab", 1, 2)]

    def _containers(self):
        dice = self.dice
        spec = {"containers": [self._container(f"app{i}") for i in range(dice.choice((1, 1, 2)))]}
        if self._uses("resources", 0.4) or self._uses("ports", 0.3):
            spec["initContainers"] = [
                self._container(f"init{i}") | dice.labels({"restartPolicy": ["Always"]}, 0.5)
                for i in range(dice.randint(1, 3))
            ]
        everyone = spec["containers"] + spec.get("initContainers", [])
        if self._uses("resources", 0.2):
            spec["runtimeClassName"] = "sandbox"
        if self._uses("resources", 0.2):
            for container in everyone:  # the whole may not be less than its parts
                container["resources"] = {"requests": dice.labels({"cpu": ["100m"]}, 0.5)}
            whole = dice.labels({"cpu": ("1", "2", "3"), "memory": ("1Gi", "4Gi")}, 0.7)
            spec["resources"] = {dice.choice(("requests", "requests", "limits")): whole}
        if self._uses("ports", 0.7):
            host_network = spec["hostNetwork"] = dice.chance(0.2)
            for number in dice.some((80, 443, 53), 1, 2):
                port = {"containerPort": number} | dice.labels({"protocol": ("TCP", "UDP")}, 0.4)
                port |= dice.labels({"hostIP": ("0.0.0.0", "10.0.0.1", "10.0.0.2", "::")}, 0.5)
                if not host_network and dice.chance(0.9):
                    port |= {"hostPort": number, "containerPort": 8000 + number}
                dice.choice(everyone).setdefault("ports", []).append(port)
        return spec

    def _container(self, name):
        dice, requests, limits = self.dice, {}, {}
        for resource, amounts in REQUESTS.items():
            if resource in ("cpu", "memory"):
                if dice.chance(0.7):
                    (requests if dice.chance(0.8) else limits)[resource] = dice.choice(amounts)
            elif (requests or limits) and self._uses("resources", 0.1):
                limits[resource] = dice.choice(amounts)
        return {"name": name, "image": "app", "resources": {"requests": requests, "limits": limits}}

    def _resize(self, spec):
        dice = self.dice

        def amounts():
            return {resource: dice.choice(REQUESTS[resource]) for resource in ("cpu", "memory")}

        def statuses(containers):
            return [
                {"name": container["name"], "image": "app", "allocatedResources": amounts()}
                | dice.labels({"resources": [{"requests": amounts()}]}, 0.8)
                for container in containers
            ]

        status = {
            "containerStatuses": statuses(spec["containers"]),
            "initContainerStatuses": statuses(spec.get("initContainers", [])),
        }
        if dice.chance(0.5):
            reason = dice.choice(("Infeasible", "Deferred"))
            status["conditions"] = [
                {"type": "PodResizePending", "status": "True", "reason": reason}
            ]
        return status

    def _toleration(self):
        dice = self.dice
        toleration = dice.labels({"effect": EFFECTS}, 0.4)
        if dice.chance(0.1):
            return toleration | {"operator": "Exists"}
        toleration["key"] = dice.choice(TAINT_KEYS)
        if dice.chance(0.5):
            return toleration | {"operator": "Exists"}
        return toleration | dice.labels({"operator": ["Equal"], "value": "ab"}, 0.7)

    def _node_term(self):
        dice, term = self.dice, {}
        if dice.chance(0.75):
            term["matchExpressions"] = dice.several(self._node_expression, 1, 2)
        if dice.chance(0.15 if term else 0.85):
            term["matchFields"] = dice.several(self._node_field, 1, 2)
        return term

    def _node_expression(self):
        dice = self.dice
        if dice.chance(0.25):
            bound = dice.choice(("1", "2", "07", "8", "x"))
            return {"key": "rack", "operator": dice.choice(("Gt", "Lt")), "values": [bound]}
        return dice.expression(NODE_LABELS | {HOST: self.nodes})

    def _node_field(self):
        operator = self.dice.choice(("In", "In", "NotIn"))
        return {"key": "metadata.name", "operator": operator, "values": self.dice.some(self.nodes)}

    def _pod_selector(self, *key_fields):
        dice = self.dice
        if dice.chance(0.04):
            return {}
        fields = {"labelSelector": dice.selector({k: POD_LABELS[k] for k in ("app", "tier")})}
        if dice.chance(0.2):
            fields["labelSelector"] = {"matchExpressions": [{"key": "app", "operator": "Exists"}]}
        if dice.chance(0.25):
            fields[dice.choice(key_fields)] = ["rev"]
        return fields

    def _pod_term(self):
        dice = self.dice
        term = self._pod_selector("matchLabelKeys", "mismatchLabelKeys")
        term["topologyKey"] = dice.choice(TOPOLOGY_KEYS)
        if dice.chance(0.25):
            term["namespaces"] = dice.some(NAMESPACES, 1, 2)
        if dice.chance(0.25):
            term["namespaceSelector"] = dice.selector(NAMESPACE_LABELS)
        return term

    def _spread(self, key):
        dice = self.dice
        constraint = self._pod_selector("matchLabelKeys") | {
            "topologyKey": key,
            "maxSkew": dice.choice((1, 1, 1, 2, 3)),
            "whenUnsatisfiable": "DoNotSchedule" if dice.chance(0.9) else "ScheduleAnyway",
        }
        if constraint["whenUnsatisfiable"] == "DoNotSchedule":
            constraint |= dice.labels({"minDomains": (1, 2, 3, 4, 8)}, 0.3)
        policies = dict.fromkeys(("nodeAffinityPolicy", "nodeTaintsPolicy"), ("Honor", "Ignore"))
        return constraint | dice.labels(policies, 0.5)

    def _device(self, pod, name):
        """Adds an allocated ResourceClaim, and returns the pod's reference to it."""
        dice, metadata = self.dice, pod["metadata"]
        result = {"request": "gpu", "driver": "gpu.example.com", "pool": "all", "device": name}
        allocation = {"devices": {"results": [result]}}
        if dice.chance(0.85):
            term = dice.choice(
                (
                    {"matchFields": [self._node_field()]},
                    {"matchExpressions": [dice.expression(NODE_LABELS)]},
                )
            )
            allocation["nodeSelector"] = {"nodeSelectorTerms": [term]}
        claim = f"{metadata['name']}-device-{name}"
        spec = {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]}}
        status = {"allocation": allocation}
        self.objects.append(
            make("ResourceClaim", claim, metadata["namespace"], spec=spec, status=status)
        )
        return {"name": name, "resourceClaimName": claim}
