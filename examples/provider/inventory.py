#!/usr/bin/env python3
"""An exec provider for machines that you already own, and switch on and off.

STOWAGE_INVENTORY names a JSON file like inventory.json beside this one. Each host has the commands
that start and stop it. The start command gets the Machine's spec as JSON on its standard input, for
the kubelet's --register-with-taints. Which token has which host is kept in a second file, with
".state" added to the name, so that has to be on storage that every replica shares.
"""

import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def save(path: Path, owners: dict[str, str]) -> None:
    draft = path.with_name(path.name + ".new")
    with draft.open("w") as file:
        json.dump(owners, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def switch(host: Json, command: str, request: Json) -> None:
    spec = json.dumps(request["machine"])
    subprocess.run(host[command], input=spec, text=True, stdout=sys.stderr, check=True)


def answer(request: Json, hosts: dict[str, Json], state: Path) -> Json:
    owners: dict[str, str] = json.loads(state.read_text()) if state.exists() else {}
    if request["operation"] == "list":
        return {"machines": [{"token": token, "nodeName": name} for token, name in owners.items()]}

    token, wanted = request["token"], request["machine"]
    if request["operation"] == "terminate":
        if token in owners:
            switch(hosts[owners.pop(token)], "stop", request)
            save(state, owners)
        return {}

    if token not in owners:
        free = [
            name
            for name, host in hosts.items()
            if name not in owners.values()
            and (host["instanceType"], host["zone"]) == (wanted["instanceType"], wanted["zone"])
        ]
        if not free:
            return {"shortage": f"every {wanted['instanceType']} in {wanted['zone']} is in use"}
        # Saved first: if we die now, the next call with this token starts the same host.
        owners[token] = free[0]
        save(state, owners)
    switch(hosts[owners[token]], "start", request)
    return {"nodeName": owners[token]}


def main() -> None:
    inventory = Path(os.environ["STOWAGE_INVENTORY"])
    state = inventory.with_name(inventory.name + ".state")
    with state.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Stowage makes several calls at once
        print(json.dumps(answer(json.load(sys.stdin), json.loads(inventory.read_text()), state)))


if __name__ == "__main__":
    main()
