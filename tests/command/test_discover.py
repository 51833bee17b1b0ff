"""`stowage discover` on made-up hosts. Expected values are Node Feature Discovery's."""

import gzip
import json
import os
import platform
import shutil
import socket
import tempfile
import unittest
from pathlib import Path

from harness import run

RELEASE = "5.15.0-91-generic"
LOCAL = "etc/kubernetes/node-feature-discovery/features.d"
CPU = "sys/devices/system/cpu"


def folder(path, **files):
    return {f"{path}/{name}": f"{text}\n" for name, text in files.items()}


def cpu(number, siblings, package):
    path = f"sys/bus/cpu/devices/cpu{number}/topology"
    return folder(path, thread_siblings_list=siblings, physical_package_id=package)


def pci(slot, kind, vendor, **more):
    ids = {"class": kind, "vendor": vendor, "device": "0x20b0"}
    ids |= {"subsystem_vendor": "0x1028", "subsystem_device": "0x134f"}
    return folder(f"sys/bus/pci/devices/0000:{slot}:00.0", **ids, **more)


def usb(port, kind, **more):
    path = f"sys/bus/usb/devices/{port}"
    return folder(path, bDeviceClass=kind, idVendor="1a6e", idProduct="089a", **more)


PLAIN = {
    "proc/sys/kernel/osrelease": RELEASE + "\n",
    f"boot/config-{RELEASE}": "CONFIG_X86=y\n",
    f"lib/modules/{RELEASE}/modules.builtin": "kernel/fs/ext4/ext4.ko\n",
    "etc/os-release": "ID=plain\n",
    "sys/class/net/lo/mtu": "65536\n",
    "sys/block/sda/queue/rotational": "1\n",
    **cpu(0, "0", 0),
}


class Found:
    def __init__(self, done):
        assert done.returncode == 0, done.stderr
        self.object, self.warnings = json.loads(done.stdout), done.stderr
        self.labels, features = self.object["spec"]["labels"], self.object["spec"]["features"]
        self.flags = {name: set(f["elements"]) for name, f in features["flags"].items()}
        self.attributes = {name: f["elements"] for name, f in features["attributes"].items()}
        self.instances = {
            name: [each["attributes"] for each in feature["elements"]]
            for name, feature in features["instances"].items()
        }

    def under(self, prefix):
        return {
            name.removeprefix(prefix): value
            for name, value in self.labels.items()
            if name.startswith(prefix)
        }


class HostCase(unittest.TestCase):
    def make(self, files):
        """A plain host, changed by `files`: None leaves one out, and a Path makes a link."""
        root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, root)
        for name, content in (PLAIN | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                (root / name).symlink_to(content)
            elif content is not None:
                (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    def read(self, root, *flags):
        return Found(run("discover", "--root", root, "--node-name=n1", "-ojson", *flags))

    def find(self, files, warns=False):
        found = self.read(self.make(files))
        self.assertEqual(bool(found.warnings), warns, found.warnings)
        return found


class Sources(HostCase):
    def test_a_plain_host_earns_no_hardware_label(self):
        found = self.find({})
        domains = {name.split("-")[0] for name in found.labels}
        self.assertEqual(domains, {"cpu", "kernel", "system"})
        self.assertEqual(found.instances["usb.device"], [])
        self.assertEqual(found.attributes["cpu.pstate"], {})
        for name in ("kernel.selinux", "kernel.kvm", "memory.swap", "memory.hugepages"):
            self.assertEqual(found.attributes[name], {"enabled": "false"}, name)
        self.assertEqual(found.object["apiVersion"], "nfd.k8s-sigs.io/v1alpha1")
        self.assertEqual(
            found.object["metadata"],
            {"name": "n1", "labels": {"nfd.node.kubernetes.io/node-name": "n1"}},
        )

    @unittest.skipUnless(platform.machine() == "x86_64", "CPUID is x86's")
    def test_cpuid_agrees_with_the_kernel(self):
        lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
        info = {k.strip(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
        found, theirs = self.find({}), info["flags"].split()
        names = {"AESNI": "aes", "SSE4": "sse4_1", "SSE42": "sse4_2", "FMA3": "fma", "SSE3": "pni"}
        names |= {name: name.lower() for name in ("AVX", "AVX2", "AVX512F", "ADX", "HYPERVISOR")}
        for name, kernel_name in names.items():
            self.assertEqual(name in found.flags["cpu.cpuid"], kernel_name in theirs, name)
        self.assertEqual(found.labels["cpu-model.family"], info["cpu family"])
        self.assertEqual(found.labels["cpu-model.id"], info["model"])
        self.assertIn(found.labels["cpu-model.vendor_id"], info["vendor_id"])
        self.assertEqual(found.labels["cpu-model.hypervisor"] != "none", "hypervisor" in theirs)
        self.assertEqual(found.labels["cpu-cpuid.X86_64_V1"], "true")
        self.assertIn("SSE2", found.flags["cpu.cpuid"])
        self.assertNotIn("cpu-cpuid.SSE2", found.labels)

    def test_topology(self):
        offline = {"sys/bus/cpu/devices/cpu9/online": "0\n"}
        for siblings, threads in (("1", "false"), ("1,3", "true"), ("1-2", "true")):
            found = self.find(cpu(1, siblings, 1) | cpu(2, "2", 1) | offline)
            self.assertEqual(found.attributes["cpu.topology"]["socket_count"], "2")
            self.assertEqual(found.labels["cpu-hardware_multithreading"], threads)

    def test_cstate(self):
        for driver, deepest, want in (
            ("intel_idle", 9, {"enabled": "true"}),
            ("intel_idle", 0, {"enabled": "false"}),
            ("acpi_idle", 9, {}),
        ):
            files = folder(f"{CPU}/cpuidle", current_driver=driver)
            files |= folder("sys/module/intel_idle/parameters", max_cstate=deepest)
            self.assertEqual(self.find(files).under("cpu-cstate."), want)

    def test_pstate(self):
        active = {"status": "active", "turbo": "true"}
        for status, no_turbo, second, want in (
            ("active", 0, "powersave", active | {"scaling_governor": "powersave"}),
            ("active", 0, "performance", active),
            ("passive", 1, "powersave", {"status": "passive", "turbo": "false"}),
            ("off", 0, "powersave", {}),
        ):
            files = folder(f"{CPU}/intel_pstate", status=status, no_turbo=no_turbo)
            files |= folder(f"{CPU}/cpufreq/policy0", affected_cpus=0, scaling_governor="powersave")
            files |= folder(f"{CPU}/cpufreq/policy1", affected_cpus=1, scaling_governor=second)
            self.assertEqual(self.find(files).under("cpu-pstate."), want)

    def test_security_counts_are_not_labels(self):
        files = folder("sys/module/kvm_amd/parameters", sev="1", sev_es="Y", sev_snp="N")
        files |= folder("sys/module/kvm_intel/parameters", tdx="Y")
        files["sys/fs/cgroup/misc.capacity"] = "sev_es 99\nsev 410\ntdx 31\n"
        files["sys/devices/vio/ibm,compression-v1/nx_gzip_caps"] = ""
        found = self.find(files)
        on = dict.fromkeys(("sev.enabled", "sev.es.enabled", "tdx.enabled"), "true")
        counts = {"sev.asids": "410", "sev.encrypted_state_ids": "99", "tdx.total_keys": "31"}
        labels = found.under("cpu-security.")
        self.assertLessEqual((on | counts).items(), found.attributes["cpu.security"].items())
        self.assertLessEqual(on.items(), labels.items())
        self.assertFalse(labels.keys() & {*counts, "sev.snp.enabled"})
        self.assertEqual(found.labels["cpu-coprocessor.nx_gzip"], "true")

    def test_kernel_version(self):
        for release, full, numbers in (
            ("6.3.13-linuxkit", "6.3.13-linuxkit", ("6", "3", "13")),
            ("6.1.58+", "6.1.58", ("6", "1", "58")),
            ("6.6.31+rpt-rpi", "6.6.31_rpt-rpi", ()),
            ("5.15.90.1-microsoft", "5.15.90.1-microsoft", ()),
        ):
            found = self.find({"proc/sys/kernel/osrelease": release}, warns=True)
            want = {
                "full": full,
                **dict(zip(("major", "minor", "revision"), numbers, strict=False)),
            }
            self.assertEqual(found.under("kernel-version."), want)

    def test_the_first_readable_kernel_config_counts(self):
        text = b'# CONFIG_NO_HZ is not set\nCONFIG_PREEMPT=y\nCONFIG_NO_HZ_IDLE=m\nCONFIG_A="b=c"\n'
        found = self.find({"proc/config.gz": gzip.compress(text)})
        want = {"PREEMPT": "y", "NO_HZ_IDLE": "m", "A": "b=c"}
        self.assertEqual(found.attributes["kernel.config"], want)
        self.assertEqual(found.under("kernel-config."), {"PREEMPT": "true", "NO_HZ_IDLE": "true"})
        found = self.find({"proc/config.gz": gzip.compress(text)[:30]})
        self.assertEqual(found.attributes["kernel.config"], {"X86": "y"})

    def test_modules_and_switches(self):
        files = {"proc/modules": "ib_uverbs 1 0 - Live 0x0\nrdma_ucm 2 0 - Live 0x0\n"}
        files |= {"sys/fs/selinux/enforce": "1", "sys/devices/virtual/misc/kvm/dev": "10:232"}
        found = self.find(files)
        self.assertEqual(found.flags["kernel.loadedmodule"], {"ib_uverbs", "rdma_ucm"})
        self.assertEqual(found.flags["kernel.enabledmodule"], {"ib_uverbs", "rdma_ucm", "ext4"})
        self.assertEqual(found.under("rdma."), {"available": "true"})
        self.assertEqual(found.labels["kernel-selinux.enabled"], "true")
        self.assertEqual(found.attributes["kernel.kvm"], {"enabled": "true"})
        self.assertEqual(self.find({"proc/modules": "ib_uverbs 1 0\n"}).under("rdma."), {})

    def test_memory(self):
        files = {f"sys/bus/node/devices/node{n}/cpulist": "0" for n in (0, 1)}
        files["proc/swaps"] = "Filename Type Size Used Priority\n/swap file 8 0 -2\n"
        files |= folder("sys/kernel/mm/hugepages/hugepages-2048kB", nr_hugepages=512)
        files |= folder("sys/kernel/mm/hugepages/hugepages-1048576kB", nr_hugepages=0)
        files |= folder("sys/bus/nd/devices/dax0.0", devtype="nd_dax", mode="devdax")
        found = self.find(files)
        want = dict.fromkeys(("numa", "swap", "nv.present", "nv.dax"), "true")
        self.assertEqual(found.under("memory-"), want)
        self.assertEqual(found.attributes["memory.numa"], {"is_numa": "true", "node_count": "2"})
        self.assertEqual(
            found.attributes["memory.hugepages"],
            {"enabled": "true", "hugepages-2Mi": "512", "hugepages-1Gi": "0"},
        )
        self.assertEqual(
            found.instances["memory.nv"],
            [{"name": "dax0.0", "devtype": "nd_dax", "mode": "devdax"}],
        )
        self.assertEqual(self.find({"proc/swaps": "Filename Type\n"}).under("memory-"), {})

    def test_network_and_storage(self):
        link = {"operstate": "up", "speed": "25000", "mtu": "9000"}
        functions = {"sriov_numvfs": "0", "sriov_totalvfs": "8"}
        queue = {"dax": "0", "rotational": "0", "nr_zones": "0", "zoned": "none"}
        files = folder("sys/devices/eth0", **link) | folder("sys/devices/eth0/device", **functions)
        files["sys/class/net/eth0"] = Path("../../devices/eth0")
        files["sys/class/net/bonding_masters"] = "\n"
        found = self.find(files | folder("sys/block/nvme0n1/queue", **queue))
        self.assertEqual(found.instances["network.device"], [{"name": "eth0"} | link | functions])
        self.assertEqual(found.instances["network.virtual"], [{"name": "lo", "mtu": "65536"}])
        self.assertEqual(found.under("network-"), {"sriov.capable": "true"})
        self.assertEqual(found.instances["storage.block"][0], {"name": "nvme0n1"} | queue)
        self.assertEqual(found.under("storage-"), {"nonrotationaldisk": "true"})

    def test_pci(self):
        more = {"sriov_totalvfs": "16", "iommu_group/type": "DMA"}
        files = pci("01", "0x030200", "0x10de", **more) | pci("02", "0x020700", "0x15b3")
        files |= pci("03", "0x0b4000", "0x8086") | pci("04", "0x120000", "0x1da3")
        found = self.find(files)
        ids = {"class": "0302", "vendor": "10de", "device": "20b0"}
        ids |= {"subsystem_vendor": "1028", "subsystem_device": "134f"}
        self.assertEqual(found.instances["pci.device"][0], ids | more)
        present = {f"{each}.present" for each in ("0302_10de", "0b40_8086", "1200_1da3")}
        self.assertEqual(set(found.under("pci-")), present | {"0302_10de.sriov.capable"})
        self.assertEqual(found.under("rdma."), {"capable": "true"})
        found = self.find(files | {"sys/bus/pci/devices/0000:01:00.0/device": None}, warns=True)
        self.assertEqual(len(found.instances["pci.device"]), 3)
        self.assertIn("0000:01:00.0/device: No such file", found.warnings)

    def test_usb(self):
        files = usb("1-1", "00", serial="S1") | usb("usb1", "09")
        for number, kind in enumerate(("0e", "01")):
            files |= folder(f"sys/bus/usb/devices/1-1/1-1:1.{number}", bInterfaceClass=kind)
        files["sys/bus/usb/devices/1-1:1.0"] = Path("1-1/1-1:1.0")
        found, ids = self.find(files), {"vendor": "1a6e", "device": "089a"}
        interfaces = [ids | {"class": kind, "serial": "S1"} for kind in ("0e", "01")]
        self.assertEqual(found.instances["usb.device"], [*interfaces, ids | {"class": "09"}])
        self.assertEqual(found.under("usb-"), {"0e_1a6e_089a.present": "true"})

    def test_system(self):
        files = folder("sys/devices/virtual/dmi/id", sys_vendor="Acme", product_serial="secret")
        files["etc/os-release"] = "# A=b\nID=ubuntu\r\nVERSION_ID=\"22.04\"\nNAME='U b'\n"
        found = self.find(files)
        want = {"ID": "ubuntu", "VERSION_ID": "22.04"}
        want |= {"VERSION_ID.major": "22", "VERSION_ID.minor": "04"}
        self.assertEqual(found.under("system-os_release."), want)
        self.assertEqual(found.attributes["system.osrelease"], want | {"NAME": "U b"})
        self.assertEqual(found.attributes["system.dmiid"], {"sys_vendor": "Acme"})
        self.assertEqual(found.attributes["system.name"], {"nodename": "n1"})


class Faults(HostCase):
    def test_links_stay_under_the_root(self):
        outside = self.make({"etc/os-release": "ID=outside\n"}) / "etc/os-release"
        for target in (str(outside), "../" * 20 + str(outside)):
            files = {"etc/os-release": Path(target), str(outside)[1:]: "ID=inside\n"}
            self.assertEqual(self.find(files).labels["system-os_release.ID"], "inside")

    def test_an_unreadable_source_harms_no_other(self):
        for content, cause in ((None, "No such file"), (Path("os-release"), "symbolic links")):
            found = self.find({"etc/os-release": content}, warns=True)
            self.assertRegex(found.warnings, f"warning: system.osrelease: .*os-release: .*{cause}")
            self.assertNotIn("system.osrelease", found.attributes)
            self.assertEqual(found.labels["kernel-version.major"], "5")

    def test_a_pipe_does_not_block(self):
        root = self.make({})
        os.mkfifo(root / "proc/modules")
        self.assertIn("proc/modules: not a regular file", self.read(root).warnings)

    def test_a_missing_sysfs_is_not_an_empty_machine(self):
        root = self.make({})
        shutil.rmtree(root / "sys")
        found = self.read(root)
        self.assertEqual(found.instances, {})
        self.assertNotIn("kernel.selinux", found.attributes)
        self.assertRegex(found.warnings, "pci.device: .*/sys: nothing is mounted")


class LocalFiles(HostCase):
    def test_entries_and_directives(self):
        past, future = "# +expiry-time=2001-01-01T00:00:00Z", "# +expiry-time=2999-01-01T00:00:00Z"
        both = {"a": "true", "b": "2"}
        for rule, text, labels, features in (
            ("comments and space", "# c\n\n  a \t\nb=2", both, both),
            ("CRLF and a BOM", "\ufeffa\r\nb=2\r\n", both, both),
            ("CR alone", "# c\ra\rb=2\r", both, both),
            ("an empty file", "", {}, {}),
            ("UTF-16", "a\r\nb=2\r\n".encode("utf-16"), both, both),
            ("the later line wins", "a\nb=1\nb=2", both, both),
            ("expiry lasts until the next", f"a\n{past}\nx\ny\n{future}\nb=2", both, both),
            ("no-label is for one entry", "# +no-label\n# c\na\nb=2", {"b": "2"}, both),
            ("so is no-feature", "# +no-feature\na\nb=2", both, {"b": "2"}),
            ("an empty value", "x.io/a=", {"x.io/a": ""}, {"x.io/a": ""}),
            ("the first = splits", "# +no-label\na=b=c", {}, {"a": "b=c"}),
            ("the largest file", "a\nb=2\n#".ljust(65536, "#"), both, both),
        ):
            with self.subTest(rule):
                found = self.find({f"{LOCAL}/f": text})
                self.assertEqual(found.attributes["local.label"], labels)
                self.assertEqual(found.attributes["local.feature"], features)
                self.assertLessEqual(labels.items(), found.labels.items())

    def test_order_and_rank(self):
        files = folder(LOCAL, b="x=2\nkernel-version.major=9", a="x=1\ny=1")
        found = self.find(files | {f"{LOCAL}/.hidden": "z", f"{LOCAL}/folder/f": "z"})
        want = {"x": "2", "y": "1", "kernel-version.major": "9"}
        self.assertEqual(found.attributes["local.label"], want)
        self.assertEqual(found.labels["kernel-version.major"], "9")

    def test_a_fault_names_its_place(self):
        for text, message in (
            (b"#\nx=\xff\n", r"/f:2: .* is not UTF-8"),
            (b"x\0y\n", r"/f:1: .* is not UTF-8"),
            ("=1", r'/f:1: "=1" has no name'),
            ("# +expiry-time=soon", r'/f:1: "soon" is not a time'),
            ("# +no-labels", r'/f:1: "no-labels" is not a directive'),
            ("x\n".ljust(65537, "#"), r"/f: larger than 65536 bytes"),
        ):
            with self.subTest(message):
                found = self.find({f"{LOCAL}/f": text, f"{LOCAL}/g": "good"}, warns=True)
                self.assertRegex(found.warnings, message)
                self.assertEqual(found.attributes["local.feature"], {"good": "true"})

    def test_another_folder_is_not_under_the_root(self):
        other = self.make({"mine/f": "mine"}) / "mine"
        found = self.read(self.make({f"{LOCAL}/f": "theirs"}), "--features-dir", other)
        self.assertEqual(found.attributes["local.label"], {"mine": "true"})


class CommandLine(HostCase):
    def test_text_stays_text(self):
        files = {f"{LOCAL}/f": 'a"=\x1b[2J', "sys/devices/virtual/dmi/id/board_name": b"x\xff"}
        found = self.find(files, warns=True)
        self.assertEqual(found.labels['a"'], "\x1b[2J")
        self.assertEqual(found.attributes["system.dmiid"], {"board_name": "x\ufffd"})
        self.assertIn("is not a valid label", found.warnings)
        for form in ("text", "wide", "yaml"):
            done = run("discover", "--root", self.make(files), "--node-name=n1", "-o", form)
            self.assertNotIn("\x1b", done.stdout + done.stderr)
            self.assertIn("[2J", done.stdout)

    def test_tables_and_yaml(self):
        flags = ("discover", "--node-name=n1", "--root", self.make(pci("01", "0x030200", "0x10de")))
        self.assertRegex(run(*flags).stdout, r"(?s)pci.device +1 device\n.*0302_10de.present +true")
        self.assertRegex(run(*flags, "-owide").stdout, r"pci.device +class=0302 .*vendor=10de")
        text = run(*flags, "-oyaml", "--namespace=nfd").stdout
        for line in ("kind: NodeFeature", "namespace: nfd", 'X86: "y"', 'class: "0302"'):
            self.assertIn(line + "\n", text)

    def test_the_default_node_name(self):
        for given, want in (("from-env", "from-env"), ("", socket.gethostname().lower())):
            done = run("discover", "--root", self.make({}), env=os.environ | {"NODE_NAME": given})
            self.assertIn(f"nodename={want}\n", done.stdout)

    def test_refusals(self):
        root = self.make({})
        for flags, message in (
            (["--root", root / "none"], "--root: .*none: No such file"),
            (["--root", root / "etc/os-release"], "is not a directory"),
            (["--node-name=a/b", "-ojson"], '--node-name: "a/b" must be'),
            (["--namespace=A"], '--namespace: "A" must be'),
            (["--interval=0s"], "--interval must be"),
            (["--publish", "-ojson"], "excludes --output"),
            (["extra"], "unexpected argument"),
        ):
            done = run("discover", *flags)
            self.assertEqual((done.returncode, done.stdout), (2, ""), flags)
            self.assertRegex(done.stderr, message)


if __name__ == "__main__":
    unittest.main()
