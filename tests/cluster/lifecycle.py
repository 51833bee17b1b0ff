"""A stand-in for Karpenter's NodeClaim lifecycle."""

from api import ApiError
from manifests import item, node
from witness import Watch

CLASS = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
CPUS = {"small": 2, "large": 8}


class Lifecycle:
    """Launches each claim as exactly the machine that it names, and deletes nodes with claims."""

    def __init__(self, plane):
        self.sold_out, self.created = set(), []
        self._api = plane.connect()
        self._watch = Watch(plane, "NodeClaim", self._on_claim)

    def stop(self):
        self._watch.stop()
        self._api.close()

    def _on_claim(self, change, claim):
        name = f"ip-{claim['metadata']['name']}"
        try:
            if change == "DELETED":
                self._api.delete(item("Node", name))
            elif change == "ADDED":
                self.created.append(claim)
                self._launch(claim, name)
        except ApiError as error:
            assert error.status == 404, error

    def _launch(self, claim, name):
        chosen = {
            r["key"]: r["values"][0] for r in claim["spec"]["requirements"] if r["operator"] == "In"
        }
        if chosen["node.kubernetes.io/instance-type"] in self.sold_out:
            self._api.delete(claim)
            return
        made = node(
            name, CPUS[chosen["node.kubernetes.io/instance-type"]], providerID=f"test://{name}"
        )
        made["metadata"]["labels"] |= chosen | claim["metadata"]["labels"]
        made["metadata"]["annotations"] = claim["metadata"].get("annotations", {})
        made["spec"]["taints"] = claim["spec"].get("taints", [])
        self._api.create(made)
        self._api.patch(claim, {"status": {"providerID": f"test://{name}", "nodeName": name}})
