"""Stands between Stowage and the real API server, and spoils the requests that a test picks."""

import contextlib
import http.client
import json
import re
import time

from loopback import Server


class Relay(Server):
    def __init__(self, plane, token):
        self._plane, self._token, self._rules = plane, token, []
        self.requests = []  # (time, "METHOD path body")
        super().__init__()

    def once(self, pattern, act):
        """For the first request whose "METHOD path body" has the pattern, calls `act(forward)`.
        That returns the (status, body, headers) to answer with, or None to hang up. The list that
        is returned gets the request when that has happened."""
        self._rules.append((re.compile(pattern), act, fired := []))
        return fired

    def writes(self):
        return [(at, line) for at, line in self.requests if not line.startswith("GET")]

    def serve(self, handler, body):
        line = f"{handler.command} {handler.path} {body.decode()}"
        self.requests.append((time.monotonic(), line))
        api = self._plane.connect(self._token)
        try:
            self._relay(
                handler,
                line,
                lambda: api.send(
                    handler.command, handler.path, body, handler.headers["Content-Type"]
                ),
            )
        except (OSError, http.client.HTTPException):
            handler.close_connection = True
        finally:
            api.close()

    def _take_rule(self, line):
        for rule in list(self._rules):
            if rule[0].search(line):
                with contextlib.suppress(ValueError):  # another thread has taken it
                    self._rules.remove(rule)
                    return rule
        return None, lambda forward: forward(), []

    def _relay(self, handler, line, send):
        def forward():
            reply = send()
            if "watch=true" not in line or reply.status != 200:
                return reply.status, reply.read(), {}
            handler.send_response(200)
            handler.end_headers()
            for event in reply:
                handler.wfile.write(event)
            return None

        _, act, fired = self._take_rule(line)
        answer = act(forward)
        fired.append(line)
        if answer:
            handler.answer(answer[0], answer[1], **answer[2])
        else:
            handler.close_connection = True


def refusal(status, message, **headers):
    return (
        status,
        json.dumps({"kind": "Status", "code": status, "message": message}).encode(),
        headers,
    )
