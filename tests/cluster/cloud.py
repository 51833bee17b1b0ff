"""A cloud behind the exec provider: it keeps machines by token, and registers their nodes."""

import json
import sys
import threading
from collections import Counter

from api import ApiError
from loopback import Server

PROGRAM = """#!{python} -IS
import socket, sys
body = sys.stdin.buffer.read()
with socket.create_connection(("127.0.0.1", {port})) as link:
    link.sendall(b"POST / HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (len(body), body))
    head, _, text = link.makefile().read().partition("\\n\\n")
sys.exit(print(text) if " 200 " in head else text)
"""


class Cloud(Server):
    def __init__(self, plane):
        self._plane, self._lock = plane, threading.Lock()
        self.machines = {}  # by token: the spec
        self.started = Counter()  # by token
        self.requests = []
        self.registers = lambda spec: True
        # Gets each request, and a function that serves it. It returns the answer, or text to fail.
        self.behave = lambda request, serve: serve()
        super().__init__()
        self.program = plane.folder / f"provider-{self.port}"
        self.program.write_text(PROGRAM.format(python=sys.executable, port=self.port))
        self.program.chmod(0o755)

    def serve(self, handler, body):
        request = json.loads(body)
        self.requests.append(request)
        answer = self.behave(request, lambda: self.perform(request))
        failed = isinstance(answer, str)
        handler.answer(500 if failed else 200, (answer if failed else json.dumps(answer)).encode())

    def perform(self, request):
        token = request.get("token")
        with self._lock:
            if request["operation"] == "list":
                return {
                    "machines": [{"token": t, "providerID": f"test://{t}"} for t in self.machines]
                }
            if request["operation"] == "terminate":
                self.machines.pop(token, None)
                return {}
            if token not in self.machines:
                self.machines[token] = request["machine"]
                self.started[token] += 1
                if self.registers(request["machine"]):
                    self.register(token)
        # As Go writes a struct: with the fields that are not set.
        return {"providerID": f"test://{token}", "nodeName": "", "shortage": ""}

    def register(self, token, **changes):
        """As a bare kubelet would: with a name of its own, and none of the pool's labels."""
        spec, name = self.machines[token] | changes, f"host-{token}"
        node = {
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
            "spec": {"providerID": f"test://{token}", "taints": spec["startupTaints"]},
            "status": {
                "capacity": spec["capacity"],
                "allocatable": spec["allocatable"],
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        }
        api = self._plane.connect()
        try:
            api.request("POST", "/api/v1/nodes", node)
        except ApiError as error:
            assert error.status == 409, error
        finally:
            api.close()
