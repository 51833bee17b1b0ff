"""The baseline: first-fit decreasing on the one instance type for which that is cheapest. It heeds
resources, DaemonSets and anti-affinity. It ignores zone spread, which can only flatter it."""

import math
import re
from collections import Counter

import workloads
from workloads import Object

Size = tuple[int, int, int]  # millicores, MiB, pods
TYPES_TRIED = 5


def amount(text: str, scales: dict[str, float]) -> int:
    number, unit = re.findall(r"([\d.]+)(\D*)", text)[0]
    return math.floor(float(number) * scales[unit])


def room_of(kind: Object, daemons: list[Object]) -> Size:
    given = kind["spec"]["allocatable"]
    taken = [workloads.size_of(each["spec"]["template"]["spec"]) for each in daemons]
    mebibytes = amount(given["memory"], {"": 2**-20, "Ki": 2**-10, "Mi": 1, "Gi": 2**10})
    return (
        amount(given["cpu"], {"": 1000, "m": 1}) - sum(cpu for cpu, _ in taken),
        mebibytes - sum(memory for _, memory in taken),
        int(given["pods"]) - len(taken),
    )


def nodes_needed(services: list[tuple[Size, bool, int]], room: Size) -> int:
    nodes: list[list[int]] = []
    for size, apart, count in services:
        at = 0
        while count:
            if at == len(nodes):
                nodes.append(list(room))
            free, at = nodes[at], at + 1
            taken = min(1 if apart else count, free[0] // size[0], free[1] // size[1], free[2])
            count -= taken
            for resource in range(3 if taken else 0):
                free[resource] -= taken * size[resource]
    return len(nodes)


def cost(items: list[Object], types: list[Object]) -> float:
    daemons = [item for item in items if item["kind"] == "DaemonSet"]
    replicas = Counter(
        (
            workloads.size_of(pod["spec"]),
            "affinity" in pod["spec"],
            pod["metadata"]["labels"]["app"],
        )
        for pod in items
        if pod["kind"] == "Pod"
    )
    services = sorted(
        (((cpu, memory, 1), apart, count) for ((cpu, memory), apart, _), count in replicas.items()),
        reverse=True,
    )
    total = [sum(size[r] * count for size, _, count in services) for r in range(3)]
    largest = [max(size[r] for size, _, _ in services) for r in range(3)]
    fewest = max((count for _, apart, count in services if apart), default=1)
    offers = []
    for kind in filter(workloads.suits_general_pool, types):
        room, offerings = room_of(kind, daemons), kind["spec"]["offerings"]
        price = min(each["price"] for each in offerings if each["capacityType"] == "on-demand")
        if all(room[r] >= largest[r] for r in range(3)):
            nodes = max(fewest, *(math.ceil(total[r] / room[r]) for r in range(3)))
            offers.append((price * nodes, price, room))
    tried = sorted(offers)[:TYPES_TRIED]
    return float(min(price * nodes_needed(services, room) for _, price, room in tried))
