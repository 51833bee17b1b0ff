"""Puts a scenario's objects on an API server, and takes them off again."""

import contextlib
import copy

from api import ApiError

ALREADY_EXISTS = 409


def _create_namespace(api, namespace):
    """Namespaces stay from one scenario to the next, since only a controller can remove them."""
    try:
        api.create(namespace)
    except ApiError as error:
        if error.status != ALREADY_EXISTS:
            raise
        old = dict.fromkeys(api.get(namespace)["metadata"]["labels"])
        api.patch(namespace, {"metadata": {"labels": old | namespace["metadata"]["labels"]}})


@contextlib.contextmanager
def staged(api, objects):
    """Gives the objects as the server lists them, with its defaults and admission applied."""
    uids, held = {}, []
    for item in copy.deepcopy(objects):
        metadata = item["metadata"]
        if item["kind"] == "Namespace":
            _create_namespace(api, item)
            continue
        for owner in metadata.get("ownerReferences", []):
            owner["uid"] = uids[owner["kind"], owner["name"]]
        if terminating := metadata.pop("deletionTimestamp", None):
            metadata["finalizers"] = ["example.com/hold"]
        uids[item["kind"], metadata["name"]] = api.create(item)["metadata"]["uid"]
        if terminating:
            api.delete(item, grace=3600)
            held.append(item)

    yield [item for kind in sorted({o["kind"] for o in objects}) for item in api.list(kind)]

    for item in held:
        api.patch(item, {"metadata": {"finalizers": None}})
    for item in objects:
        if item["kind"] == "PriorityClass":  # singly, as the built-in ones cannot be deleted
            api.delete(item)
    for kind, namespace in {(o["kind"], o["metadata"].get("namespace")) for o in objects}:
        if kind not in ("Namespace", "PriorityClass"):
            api.delete_all(kind, namespace)
