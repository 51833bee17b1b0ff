"""Runs `stowage-discover --publish` on this machine for 50 passes, and prints its memory."""

import time

import rig


def main() -> None:
    with rig.control_plane() as plane:
        rig.install(plane)
        flags = ("--publish", "--node-name=bench", "--interval=200ms", "--log-level=debug")
        agent = rig.Controller(
            plane.folder / "agent.log",
            f"--kubeconfig={plane.kubeconfig}",
            *flags,
            program=rig.AGENT,
        )
        plane.wait_for("50 passes", lambda: len(agent.logs("the features are current")) >= 50)
        samples = []
        for _ in range(20):
            time.sleep(0.03)
            samples.append(rig.usage(agent.process.pid))
        agent.stop()
    resting, peak = sorted(now for _, now, _ in samples)[len(samples) // 2], samples[-1][2]
    print(f"resident {resting:.1f} MiB, at most {peak:.1f} MiB")


if __name__ == "__main__":
    main()
