"""The stand-in kubelet: pods on nodes start and stop at once, unless a test holds them."""

import http.client
import queue
import threading
import time

from api import ApiError

RUNNING = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


class Kubelet(threading.Thread):
    def __init__(self, plane, witness):
        super().__init__(daemon=True)
        self._api, self._witness, self._queue = plane.connect(), witness, queue.SimpleQueue()
        self._holds = lambda pod: False
        witness.listeners.append(lambda _, pod: self._queue.put(pod["metadata"]["uid"]))
        self.start()

    def hold(self, holds=lambda pod: False):
        """From now on, the pods for which `holds` is true neither start nor stop."""
        self._holds = holds
        for uid in list(self._witness.pods):
            self._queue.put(uid)

    def stop(self):
        self._queue.put(None)
        self.join()
        self._api.close()

    def run(self):
        while uid := self._queue.get():
            pod = self._witness.pods.get(uid)
            try:
                if pod and pod["spec"].get("nodeName") and not self._holds(pod):
                    self._play(pod)
            except (ApiError, OSError, http.client.HTTPException) as error:
                if getattr(error, "status", None) not in (404, 409, 422):
                    time.sleep(0.1)
                    self._queue.put(uid)

    def _play(self, pod):
        same = {"uid": pod["metadata"]["uid"]}
        path = "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])
        if "deletionTimestamp" in pod["metadata"]:
            self._api.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": same})
        elif pod["status"]["phase"] == "Pending":
            self._api.request("PATCH", path + "/status", RUNNING | {"metadata": same})
