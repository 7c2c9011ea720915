"""How every benchmark measures."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


def cpu_seconds(work: Callable[[], Result]) -> tuple[float, Result]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float
    mebibytes: float  # peak, of the largest process


def process_cost(arguments: list[str], folder: str, variables: Mapping[str, str] | None = None) -> Cost:
    """Run Python with these arguments. On Linux its peak counts what this process holds: keep it small."""
    began, environment = time.perf_counter(), {**os.environ, **(variables or {})}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)
