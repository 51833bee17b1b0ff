"""A cluster that Stowage has bought, and that has become too large."""

from chart import EXEC
from live import LiveCase
from manifests import LARGE, SMALL, deployment, pool

ALL_IN = ("--consolidate", "--move-cooldown=0")


class Shrinking(LiveCase):
    values = EXEC

    def shrink(self, *flags, replicas=(8, 2), the_pool=None, **spec):
        """A large node is bought for the pods, and then a small one would do."""
        self.the_cloud, self.web = self.cloud(), deployment("web", replicas[0], **spec)
        self.create(the_pool or pool(), SMALL, LARGE, self.web)
        self.wait("the pods", lambda: len(self.seen.of("web")) == replicas[0])
        builder = self.start(cloud=self.the_cloud)
        self.wait_running("web", replicas[0])
        builder.stop()
        self.scale(self.web, replicas[1])
        self.wait("the rest to go", lambda: len(self.seen.pods) == replicas[1])
        self.old = self.homes("web")[0]
        return lambda: self.start(*ALL_IN, *flags, cloud=self.the_cloud)

    def wait_called_off(self, stowage, why):
        entry = self.wait("a call-off", lambda: stowage.logs("an action is called off"))[0]
        self.assertIn(why, entry["why"])
        self.wait("no cordon", lambda: not self.seen.cordoned())
        self.assertNotIn(
            "stowage.dev/drain", self.seen.nodes[self.old]["metadata"].get("annotations", {})
        )
