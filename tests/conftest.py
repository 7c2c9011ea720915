import math
import os
import runpy
import sys
import warnings
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.register_profile("exploring", settings.get_profile("seeded"), derandomize=False, print_blob=True)
settings.register_profile("mutating", settings.get_profile("seeded"), phases=[Phase.generate])
PROFILE = os.environ.get("HYPOTHESIS_PROFILE", "seeded")
settings.load_profile(PROFILE)


def pytest_collection_modifyitems(items):
    """These two change the number of examples. No profile can do that for a test that sets its own."""
    if factor := {"exploring": 20, "mutating": 0.4}.get(PROFILE):
        for test in {item.function for item in items}:
            if own := getattr(test, "_hypothesis_internal_use_settings", None):
                examples = math.ceil(factor * own.max_examples)
                test._hypothesis_internal_use_settings = settings(own, max_examples=examples)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def pursuit(monkeypatch, capsys, tmp_path):
    """Run the command in this process, from an empty folder. With a `module`, as `python -m` runs that."""
    from experiments.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, module=None):
        warnings.simplefilter(
            "ignore", DeprecationWarning
        )  # as outside pytest, where libraries' own are hidden
        monkeypatch.setattr(sys, "argv", ["pursuit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module(module, run_name="__main__") if module else main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
