"""Sends the webhook reviews at a steady rate over HTTPS, and prints the latencies.
Each counts from when its request was due, so a stall delays those behind it too."""

import argparse
import base64
import http.client
import json
import ssl
import time

import rig
from workloads import Object


def review_body(number: int) -> bytes:
    """A GPU pod of about 3 KiB."""
    variables = [{"name": f"SETTING_{n}", "value": f"value-{n}" * 4} for n in range(40)]
    pod: Object = rig.admission.asking(f"trainer-{number}", "nvidia.com/mig-1g.5gb")
    pod["spec"]["containers"][0]["env"] = variables
    return json.dumps(rig.admission.review(pod)).encode()


def latencies(connection: http.client.HTTPSConnection, rate: int, seconds: int) -> list[float]:
    bodies = [review_body(number) for number in range(100)]
    found, start = [], time.perf_counter()
    for number in range(rate * seconds):
        due = start + number / rate
        while time.perf_counter() < due:
            pass  # a sleep may overshoot by more than an answer takes
        connection.request("POST", "/enforce", bodies[number % len(bodies)])
        answer = connection.getresponse().read()
        found.append(time.perf_counter() - due)
        if b'"patch"' not in answer:
            raise SystemExit(f"no patch in {answer!r}")
    return sorted(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=20)
    asked = parser.parse_args()
    with rig.control_plane() as plane:
        rig.install(plane)
        (port,) = rig.free_ports(1)
        flags = ("--dedicate=nvidia.com/*", "--dedicate-strict", *rig.admission.webhook_flags(port))
        stowage = rig.start_stowage(plane, "--webhook", *flags)
        plane.wait_for("the webhook", lambda: stowage.logs(rig.admission.REGISTERED))
        (configuration,) = plane.api.list("MutatingWebhookConfiguration")
        bundle = base64.b64decode(configuration["webhooks"][0]["clientConfig"]["caBundle"])
        trust = ssl.create_default_context(cadata=bundle.decode())
        connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust)
        connection.connect()
        found = latencies(connection, asked.rate, asked.seconds)
        connection.close()
        stowage.stop()
    for name, share in (("median", 0.5), ("99th percentile", 0.99), ("slowest", 1)):
        print(f"{name:16}{found[round(share * (len(found) - 1))] * 1000:8.2f} ms")


if __name__ == "__main__":
    main()
