"""A stand-in kubelet and kube-proxy for the pods of one namespace, which really run: each as a
child process with its container's arguments, its own loopback address and its account's token."""

import contextlib
import http.client
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from base64 import b64decode
from pathlib import Path

from api import ApiError
from manifests import item
from programs import AGENT, STOWAGE

IMAGE = {"/usr/bin/stowage": STOWAGE, "/usr/bin/stowage-discover": AGENT}
ENTRYPOINT = ["/usr/bin/stowage"]


class Container:
    """A pod's only one. Its mounts are copies in a folder, and arguments that name them follow."""

    def __init__(self, plane, api, pod, address, host):
        self.pod, self.address, self.is_ready, self.phase = pod, address, False, None
        (self.spec,) = pod["spec"]["containers"]
        self.name = pod["metadata"]["name"]
        self._api, self._folder = api, plane.folder / "pods" / pod["metadata"]["uid"]
        self._is_stopping = False
        fields = {"status.podIP": address, "spec.nodeName": pod["spec"]["nodeName"]}
        environment = {
            each["name"]: each.get("value") or fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
            for each in self.spec.get("env", [])
        }
        environment |= self._account(plane)
        self._mount(host)
        program, *arguments = self.spec.get("command", ENTRYPOINT) + self.spec["args"]
        arguments = [re.sub(r"\$\((\w+)\)", lambda m: environment[m[1]], a) for a in arguments]
        assert not any("listen=:" in each for each in arguments), "tests listen on loopback only"
        command = [IMAGE[program], *map(self._inside, arguments)]
        if setpriv := shutil.which("setpriv"):
            command = [setpriv, "--pdeathsig=KILL", *command]
        with (self._folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )

    def _account(self, plane):
        """The token lapses with the pod or its account, as a kubelet's does."""
        namespace, account = self.pod["metadata"]["namespace"], self._folder / "account"
        name = self.pod["spec"]["serviceAccountName"]
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}"
        bound = {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": self.name}}
        token = self._api.request("POST", path + "/token", {"spec": bound})["status"]["token"]
        account.mkdir(parents=True, exist_ok=True)
        (account / "token").write_text(token)
        (account / "namespace").write_text(namespace)
        shutil.copy(plane.authority, account / "ca.crt")
        return {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(plane.port),
            "STOWAGE_SERVICE_ACCOUNT_DIR": str(account),
        }

    def _mount(self, host):
        volumes = {each["name"]: each for each in self.pod["spec"].get("volumes", [])}
        for mount in self.spec.get("volumeMounts", []):
            volume, target = volumes[mount["name"]], self._folder / mount["mountPath"][1:]
            target.parent.mkdir(parents=True, exist_ok=True)
            if "secret" in volume:
                name, namespace = volume["secret"]["secretName"], self.pod["metadata"]["namespace"]
                target.mkdir(exist_ok=True)
                for key, text in self._api.get(item("Secret", name, namespace))["data"].items():
                    (target / key).write_bytes(b64decode(text))
            elif (source := host / volume["hostPath"]["path"][1:]).exists():
                (shutil.copytree if source.is_dir() else shutil.copy)(source, target)

    def _inside(self, argument):
        flag, _, value = argument.partition("=")
        mounts = (Path(each["mountPath"]) for each in self.spec.get("volumeMounts", []))
        is_mounted = value.startswith("/") and any(each.is_relative_to(value) for each in mounts)
        return f"{flag}={self._folder}{value}" if is_mounted else argument

    def has_labels(self, labels):
        return labels.items() <= self.pod["metadata"]["labels"].items()

    def port(self, name):
        return next(each["containerPort"] for each in self.spec["ports"] if each["name"] == name)

    def get(self, port, path):
        """The status and the text."""
        link = http.client.HTTPConnection(self.address, self.port(port), timeout=10)
        with contextlib.closing(link):
            link.request("GET", path)
            reply = link.getresponse()
            return reply.status, reply.read().decode()

    def passes(self, probe):
        if probe not in self.spec:
            return True
        with contextlib.suppress(OSError, http.client.HTTPException):
            asked = self.spec[probe]["httpGet"]
            return self.get(asked["port"], asked["path"])[0] == 200
        return False

    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def stop(self):
        self.is_ready = False
        if not self._is_stopping:
            self.process.terminate()
        self._is_stopping = True


class Runner(threading.Thread):
    def __init__(self, plane, witness, namespace, host):
        """`host` is a folder that stands for the root of every node."""
        super().__init__(daemon=True)
        self._plane, self._witness, self._namespace, self._host = plane, witness, namespace, host
        self._api, self._stopping, self._listeners = plane.connect(), False, {}
        self.containers, self.failure = {}, None  # all that have run, by their pods' uids
        self.start()

    def running(self, component):
        labels = {"app.kubernetes.io/component": component}
        found = list(self.containers.values())
        return [c for c in found if c.has_labels(labels) and c.process.poll() is None]

    def stop(self):
        """A sanitizer's finding shows as a failure here."""
        self._stopping = True
        self.join()
        for listener in self._listeners.values():
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        self._api.close()
        assert not self.failure, self.failure
        for each in self.containers.values():
            was_stopped_at_birth = each.process.returncode == -signal.SIGTERM and not each.log()
            assert each.process.returncode == 0 or was_stopped_at_birth, each.log()

    def run(self):
        try:
            while not self._stopping:
                self._turn()
                time.sleep(0.05)
        except Exception as error:
            self.failure = error
        # A child that is to die with its parent also dies with the thread that started it.
        for each in self.containers.values():
            each.stop()
        for each in self.containers.values():
            each.process.wait(60)

    def _turn(self):
        pods = dict(self._witness.pods)
        for uid, pod in pods.items():
            if pod["metadata"]["namespace"] == self._namespace and "nodeName" in pod["spec"]:
                with contextlib.suppress(ApiError):  # it or its account has gone, or is yet to come
                    self._play(uid, pod)
        for uid in self.containers.keys() - pods.keys():
            self.containers[uid].stop()

    def _play(self, uid, pod):
        is_deleted = "deletionTimestamp" in pod["metadata"]
        if uid not in self.containers and not is_deleted:
            address = f"{self._plane.network}.{128 + len(self.containers)}"
            self.containers[uid] = Container(self._plane, self._api, pod, address, self._host)
        container = self.containers.get(uid)
        code = container.process.poll() if container else 0
        if is_deleted and code is None:
            container.stop()
        elif is_deleted:
            self._api.delete(pod)
        else:
            phase = {None: "Running", 0: "Succeeded"}.get(code, "Failed")
            is_ready = code is None and (container.is_ready or container.passes("readinessProbe"))
            if (phase, is_ready) != (container.phase, container.is_ready):
                ready = {"type": "Ready", "status": str(is_ready)}
                self._api.patch(pod, {"status": {"phase": phase, "conditions": [ready]}}, "/status")
                container.phase, container.is_ready = phase, is_ready

    def expose(self, service):
        """Leads the Service's address to the ready pods that it selects."""
        spec = service["spec"]
        (port,) = spec["ports"]
        address = spec["clusterIP"], port["port"]
        if address in self._listeners:  # a Service that was made again may get its old address
            return
        listener = self._listeners[address] = socket.create_server(address)

        def connect(client):
            found = list(self.containers.values())
            with contextlib.suppress(OSError, StopIteration), client:
                pod = next(c for c in found if c.is_ready and c.has_labels(spec["selector"]))
                with socket.create_connection((pod.address, pod.port(port["targetPort"]))) as link:
                    threading.Thread(target=_pump, args=(client, link), daemon=True).start()
                    _pump(link, client)

        def accept():
            with contextlib.suppress(OSError):
                while True:
                    threading.Thread(
                        target=connect, args=listener.accept()[:1], daemon=True
                    ).start()

        threading.Thread(target=accept, daemon=True).start()


def _pump(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)
