"""Helm, run on deploy/chart. Values are given by their dotted paths."""

import json
import os
import subprocess
import tempfile

from programs import ROOT, helm

CHART = ROOT / "deploy/chart"
IMAGE = {"image.repository": "example.com/stowage"}
EXEC = {"provider.name": "exec", "provider.command": "/provider"}


class HelmError(Exception):
    pass


def run(*arguments, values=None, kubeconfig=os.devnull):
    sets = [f"--set-json={path}={json.dumps(value)}" for path, value in (values or {}).items()]
    with tempfile.TemporaryDirectory() as home:
        own_files = {f"HELM_{part}_HOME": home for part in ("CACHE", "CONFIG", "DATA")}
        environment = own_files | {"KUBECONFIG": str(kubeconfig), "HOME": home}
        command = [helm(), *arguments, *sets]
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        raise HelmError(done.stdout + done.stderr)
    return done.stdout


def render(values, *templates, flags=()):
    only = (f"--show-only=templates/{name}.yaml" for name in templates)
    return run("template", "stowage", CHART, "-nkube-system", *only, *flags, values=IMAGE | values)
