"""The harness runs all four programs, and leaves nothing behind."""

import socket
import unittest

from control_plane import ControlPlane
from programs import require_programs
from vocabulary import make


class ControlPlaneTest(unittest.TestCase):
    def test_a_deployment_gets_its_pods_bound(self):
        with ControlPlane() as plane:
            plane.start_controller_manager()
            plane.start_scheduler()
            plane.api.create(make("Node", "only", status={"allocatable": {"pods": "10"}}))
            plane.kubectl("create", "deployment", "web", "--image=web", "--replicas=2")
            plane.wait_for(
                "two bound pods",
                lambda: len(plane.api.list("Pod", fieldSelector="spec.nodeName=only")) == 2,
            )
        self.assertFalse(plane.folder.exists())
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", plane.port))


if __name__ == "__main__":
    require_programs()
    unittest.main()
