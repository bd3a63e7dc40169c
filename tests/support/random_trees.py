"""Small random workflows that use every policy at once."""

import json

RESOURCES = {"db": 2, "ftp": 1}
LEVELS = 3


def random_definitions(chance):
    environment = {
        "kind": "Environment",
        "name": "default",
        "maxRunningJobs": chance.choice([1, 2, 4]),
        "maxRunningRuns": chance.choice([None, 1, 2]),
        "resources": RESOURCES,
    }
    workflows = [
        {"name": f"W{level}{letter}", "allowMultiInstance": True, "jobs": _jobs(chance, level)}
        for level in range(LEVELS)
        for letter in "ab"
    ]
    return "\n---\n".join(map(json.dumps, [environment, *workflows]))


def _jobs(chance, level):
    return [_job(chance, level, number) for number in range(chance.randint(1, 4))]


def _job(chance, level, number):
    job = {"name": f"J{number}", **_task(chance, level)}
    earlier = chance.sample(range(number), chance.randint(0, min(number, 2)))
    job["dependsOn"] = [
        {"job": f"J{n}", "when": chance.choice(["success"] * 4 + ["failure", "any"])} for n in earlier
    ]
    options = [
        (0.25, "retry", {"times": chance.randint(1, 2), "delay": chance.choice(["0s", "5m"])}),
        (0.1, "repeat", {"every": "10m", "times": 2, "onFailure": chance.choice(["stop", "continue"])}),
        (
            0.3,
            "resources",
            {name: chance.randint(1, RESOURCES[name]) for name in chance.sample(list(RESOURCES), 1)},
        ),
        (0.1, "allowFailure", True),
        (0.15, "timeout", "20m"),
        (0.1, "start", "20:15"),
        (0.05, "latestStart", "20:40"),
        (0.1, "priority", 1),
        (0.05, "rerun", "confirm"),
        (0.05, "instances", ["x", "y"]),
    ]
    return job | {key: value for odds, key, value in options if chance.random() < odds}


def _task(chance, level):
    kind = chance.random()
    if level < LEVELS - 1 and kind < 0.45:
        child = f"W{level + 1}{chance.choice('ab')}" if kind > 0.02 else "Missing"
        if chance.random() < 0.65:
            return {"workflow": child}
        timeout = {"childTimeout": "15m"} if chance.random() < 0.3 else {}
        return {"forEach": {"workflow": child, "concurrency": chance.randint(1, 2), **timeout}}
    return {"noop": True} if kind > 0.9 else {"command": "x"}
