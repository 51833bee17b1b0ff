"""The storage of a scenario: drivers, classes, volumes, and the claims of its pods."""

from vocabulary import HOST, NAMESPACES, REGION, ZONE, ZONES, make

DRIVERS = ("disk.example.com", "pool.example.com")  # the second reports its capacity
NO_PROVISIONER = "kubernetes.io/no-provisioner"
CLASSES = {"disk": DRIVERS[0], "zonal": DRIVERS[0], "pool": DRIVERS[1], "local": NO_PROVISIONER}
SIZES = ("1Gi", "5Gi", "10Gi")
GRADES = {"grade": ("gold", "tin")}
ZONE_LABELS = {
    ZONE: (*ZONES, "za__zb"),
    REGION: ("east", "east__west"),
    "failure-domain.beta.kubernetes.io/zone": ("zb", "zb__zc"),
}


class Storage:
    """Appends to `objects`. An owner reference has no uid until its pod is created."""

    def __init__(self, dice, nodes, objects):
        self.dice, self.nodes, self.objects = dice, nodes, objects
        self.claims = {namespace: [] for namespace in NAMESPACES}
        self.volumes, self.sizes = [], set()
        self._add_drivers()
        self._add_classes()
        for _ in range(dice.randint(3, 10)):
            self._add_free_volume()
        for _ in range(dice.randint(0, 3)):
            self._attach(self._add_volume("disk", "Released"), dice.choice(nodes))

    def add_volumes(self, pod):
        count = self.dice.choice((1, 1, 1, 2, 2, 3))
        pod["spec"]["volumes"] = [
            {"name": f"v{index}"} | self._source(pod, f"v{index}") for index in range(count)
        ]
        if "nodeName" in pod["spec"]:  # later pods may name its ephemeral claims
            self.claims[pod["metadata"]["namespace"]] += [
                f"{pod['metadata']['name']}-{volume['name']}"
                for volume in pod["spec"]["volumes"]
                if "ephemeral" in volume
            ]

    def _add_drivers(self):
        dice = self.dice
        for driver in DRIVERS:
            spec = {"storageCapacity": driver == DRIVERS[1] and dice.chance(0.9)}
            self.objects.append(make("CSIDriver", driver, spec=spec))
        for node in self.nodes:
            drivers = [
                {"name": driver, "nodeID": node}
                | dice.labels({"allocatable": [{"count": n} for n in (0, 1, 2, 3, 4, 6)]}, 0.6)
                for driver in dice.some(DRIVERS, 1, 2)
            ]
            if dice.chance(0.85):
                self.objects.append(make("CSINode", node, spec={"drivers": drivers}))
        for index in range(dice.randint(1, 4)):
            fields = dice.labels({"capacity": SIZES}, 0.9)
            fields |= dice.labels({"maximumVolumeSize": SIZES}, 0.3)
            # Stowage adds claims up and kube-scheduler does not, so there is room for all or none.
            if "capacity" in fields:
                fields["capacity"] = "1Mi" if fields == {"capacity": SIZES[0]} else "1Ti"
            fields |= dice.labels({"nodeTopology": [dice.selector({ZONE: ZONES})]}, 0.9)
            fields["storageClassName"] = "pool" if dice.chance(0.9) else "disk"
            self.objects.append(make("CSIStorageCapacity", f"c{index}", NAMESPACES[0], **fields))

    def _add_classes(self):
        dice = self.dice
        for name, provisioner in CLASSES.items():
            fields = {"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}
            if name == "zonal" or dice.chance(0.15):
                fields["allowedTopologies"] = [
                    {"matchLabelExpressions": [{"key": key, "values": dice.some(values, 1, 2)}]}
                    for key, values in dice.some(((ZONE, ZONES), (HOST, self.nodes)), 1, 2)
                ]
            self.objects.append(make("StorageClass", name, **fields))
        self.objects.append(make("StorageClass", "immediate", provisioner=DRIVERS[0]))

    def _add_volume(self, storage_class, phase):
        dice, name = self.dice, f"pv{len(self.volumes)}"
        spec = {
            "storageClassName": storage_class,
            "capacity": {"storage": dice.choice(SIZES)},
            "accessModes": ["ReadWriteOnce", *dice.some(["ReadWriteMany"], 0, 1)],
        }
        if storage_class == "local":
            spec["hostPath"] = {"path": f"/mnt/{name}"}
        else:
            spec["csi"] = {"driver": CLASSES[storage_class], "volumeHandle": name}
        if dice.chance(0.9 if storage_class == "local" else 0.4):
            terms = dice.several(self._node_term, 1, 2)
            spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
        labels = dice.labels(GRADES, 0.7) | dice.labels(ZONE_LABELS, 0.12)
        volume = make("PersistentVolume", name, labels=labels, spec=spec, status={"phase": phase})
        self.volumes.append(volume)
        self.objects.append(volume)
        return volume

    def _node_term(self):
        dice = self.dice
        if dice.chance(0.08):
            operator, values = dice.choice(("In", "NotIn")), dice.some(self.nodes)
            return {
                "matchFields": [{"key": "metadata.name", "operator": operator, "values": values}]
            }
        return {"matchExpressions": [dice.expression({ZONE: ZONES, HOST: self.nodes})]}

    def _add_free_volume(self):
        dice = self.dice
        storage_class = "local" if dice.chance(0.7) else dice.choice(list(CLASSES))
        volume = self._add_volume(storage_class, "Available" if dice.chance(0.9) else "Released")
        volume["spec"] |= dice.labels({"volumeMode": ["Block"]}, 0.1)
        if "csi" in volume["spec"]:
            volume["spec"] |= dice.labels({"volumeAttributesClassName": ["fast"]}, 0.15)
        # The scheduler picks at random among volumes of one size, so no two are equal.
        capacity = volume["spec"]["capacity"]
        if (storage_class, capacity["storage"]) in self.sizes:
            capacity["storage"] = f"{int(capacity['storage'][:-2]) * 1024 + len(self.volumes)}Mi"
        self.sizes.add((storage_class, capacity["storage"]))
        if dice.chance(0.05):
            volume["metadata"]["deletionTimestamp"] = True

    def _attach(self, volume, node):
        name = volume["metadata"]["name"]
        if csi := volume["spec"].get("csi"):
            source = {"persistentVolumeName": name}
            spec = {"attacher": csi["driver"], "nodeName": node, "source": source}
            self.objects.append(make("VolumeAttachment", f"{name}-{node}", spec=spec))

    def _source(self, pod, volume):
        dice, metadata = self.dice, pod["metadata"]
        name, known = f"{metadata['name']}-{volume}", self.claims[metadata["namespace"]]
        if dice.chance(0.18):
            return self._inline_disk()
        if dice.chance(0.12):
            owner = {
                "apiVersion": "v1",
                "kind": "Pod",
                "name": metadata["name"],
                "controller": True,
            }
            if dice.chance(0.92):
                claim = self._add_claim(pod, name, reserve=False)
                # No pod gets placed with a claim that is not its own.
                is_owned = dice.chance(0.92) or "nodeName" in pod["spec"]
                claim["metadata"]["ownerReferences"] = [owner] if is_owned else []
            return {"ephemeral": {"volumeClaimTemplate": {"spec": self._claim_spec()}}}
        if known and dice.chance(0.25):
            name = dice.choice(known)
        elif dice.chance(0.98):
            self._add_claim(pod, name, reserve=dice.chance(0.15))
            known.append(name)
        return {"persistentVolumeClaim": {"claimName": name}}

    def _inline_disk(self):
        dice = self.dice
        disk, mode = dice.choice(("d1", "d1", "d2")), {"readOnly": dice.chance(0.5)}
        sources = {
            "awsElasticBlockStore": {"volumeID": f"vol-{disk}"},
            "gcePersistentDisk": {"pdName": disk},
            "iscsi": {"targetPortal": "san", "iqn": f"iqn.2001-04.com.example:{disk}", "lun": 0},
            "rbd": {"monitors": dice.some(("m1", "m2"), 1, 2), "image": disk},
        }
        kind = dice.choice(list(sources))
        return {kind: sources[kind] | mode}

    def _claim_spec(self):
        dice = self.dice
        mode = dice.choice(("ReadWriteOnce",) * 5 + ("ReadWriteMany", "ReadWriteOncePod"))
        return {
            "storageClassName": dice.choice(list(CLASSES)),
            "accessModes": [mode],
            "resources": {"requests": {"storage": dice.choice(SIZES)}},
            **dice.labels({"volumeMode": ["Block"]}, 0.08),
            **dice.labels({"selector": [dice.selector(GRADES)]}, 0.15),
        }

    def _add_claim(self, pod, name, reserve):
        """With `reserve`, an unbound claim gets a volume whose claimRef names it."""
        dice, spec = self.dice, self._claim_spec()
        namespace, node = pod["metadata"]["namespace"], pod["spec"].get("nodeName")
        claim = make("PersistentVolumeClaim", name, namespace, spec=spec)
        annotations = claim["metadata"]["annotations"] = {}
        reference = {"namespace": namespace, "name": name}
        if dice.chance(0.85 if node else 0.45):
            volume = self._add_volume(spec["storageClassName"], "Bound")
            volume["spec"]["claimRef"] = reference
            spec["volumeName"] = volume["metadata"]["name"] if dice.chance(0.98) else "gone"
            if dice.chance(0.98):
                annotations["pv.kubernetes.io/bind-completed"] = "yes"
                claim["status"] = {"phase": "Bound" if dice.chance(0.98) else "Lost"}
            if dice.chance(0.3):
                self._attach(volume, node or dice.choice(self.nodes))
        elif reserve:
            self._add_volume(spec["storageClassName"], "Available")["spec"]["claimRef"] = reference
        elif dice.chance(0.15):
            annotations["volume.kubernetes.io/selected-node"] = dice.choice(self.nodes)
        elif dice.chance(0.08):
            spec["storageClassName"] = dice.choice(("immediate", "unknown", ""))
        if dice.chance(0.015):
            claim["metadata"]["deletionTimestamp"] = True
        self.objects.append(claim)
        return claim
