"""`nestflow` with a fault at one function: `python tripwire.py FAULT MODULE:FUNCTION ARGUMENTS...`."""

import importlib
import os
import signal
import sys

import django

from config import cli


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def fail(*_):
    raise RuntimeError("tripped")


FAULTS = {
    "die-before": die,
    "die-after": lambda step: die(step()),
    "freeze-before": lambda step: os.kill(os.getpid(), signal.SIGSTOP) or step(),
    "skip": lambda step: None,
    "fail": fail,
}

if __name__ == "__main__":
    fault, target = FAULTS[sys.argv.pop(1)], sys.argv.pop(1)
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    module_name, _, name = target.partition(":")
    module = importlib.import_module(module_name)
    original = getattr(module, name)
    setattr(module, name, lambda *args, **kwargs: fault(lambda: original(*args, **kwargs)))
    cli.main()
