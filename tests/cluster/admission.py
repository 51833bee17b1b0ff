"""What the tests of dedications and of the webhook share."""

from control_plane import free_ports
from manifests import item, node, pod

MIG, GPU = "nvidia.com/mig-1g.5gb", "nvidia.com/gpu"
REGISTERED = "the webhook is registered"


def webhook_flags(port=None):
    port = port or free_ports(1)[0]
    return f"--webhook-listen=127.0.0.1:{port}", f"--webhook-url=https://127.0.0.1:{port}"


def gpu_node(name, resource=GPU, labels=None, **spec):
    made = node(name, **spec)
    made["metadata"]["labels"] |= labels or {}
    made["status"]["capacity"][resource] = "4"  # allocatable is the same dict
    return made


def asking(name, resource=None, amount="1", namespace="default", **more):
    """A pod for the default scheduler."""
    made = pod(name, cpu="100m", **{"schedulerName": "default-scheduler", **more})
    made["metadata"]["namespace"] = namespace
    if resource:
        made["spec"]["containers"][0]["resources"]["limits"][resource] = amount
    return made


def of_daemon_set(made, name):
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": name, "uid": "1"}
    made["metadata"]["ownerReferences"] = [owner | {"controller": True}]
    return made


def dedication(name="gpus", resources=("nvidia.com/*",), **spec):
    return item("Dedication", name, spec={"resources": resources, **spec})


def taints(node):
    found = node["spec"].get("taints", [])
    return sorted(f"{t['key']}={t.get('value', '')}:{t['effect']}" for t in found)


def granted(spec):
    """The tolerations of a pod's spec, less those that every pod gets."""
    found = spec.get("tolerations", [])
    return [t for t in found if not t.get("key", "").startswith("node.kubernetes.io/")]


def passes(key, effect="NoSchedule"):
    return [{"key": key, "operator": "Exists", "effect": effect}]


def review(subject):
    request = {
        "uid": "705ab4f5",
        "kind": {"group": "", "version": "v1", "kind": subject["kind"]},
        "namespace": subject["metadata"]["namespace"],
        "operation": "CREATE",
        "userInfo": {"username": "someone"},
        "object": subject,
    }
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
