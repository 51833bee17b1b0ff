"""The names and the random choices that the parts of a scenario share."""

import random

HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
ZONES = ("za", "zb", "zc")
NAMESPACES = ("shop", "bank", "lab")


def make(kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "labels": labels or {}}
    if namespace:
        metadata["namespace"] = namespace
    return {"kind": kind, "metadata": metadata, **fields}


class Dice(random.Random):
    """Below, `choices` maps each key to the values that it can have."""

    def chance(self, probability):
        return self.random() < probability

    def some(self, values, least=1, most=1):
        return self.sample(values, self.randint(least, most))

    def several(self, make_one, least, most):
        """Mostly `least` of them."""
        count = least if self.chance(0.4) else self.randint(least, most)
        return [make_one() for _ in range(count)]

    def labels(self, choices, probability):
        return {k: self.choice(values) for k, values in choices.items() if self.chance(probability)}

    def expression(self, choices):
        key = self.choice(list(choices))
        operator = self.choice(("In", "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"))
        values = {"values": self.some(choices[key], 1, 2)} if operator.endswith("In") else {}
        return {"key": key, "operator": operator, **values}

    def selector(self, choices):
        if self.chance(0.1):
            return {}
        if self.chance(0.5):
            key = self.choice(list(choices))
            return {"matchLabels": {key: self.choice(choices[key])}}
        return {"matchExpressions": self.several(lambda: self.expression(choices), 1, 2)}
