"""A connection to a Dask cluster that notices when the cluster is gone."""

import logging
import math
import time
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, suppress
from typing import Any

from distributed import Client, KilledWorker

from model.errors import InputError

TIMEOUT = 10.0  # seconds without a scheduler, or without any worker
_ASK_EVERY = 5.0


class Cluster(ExitStack):
    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            self._client = Client(address, timeout=TIMEOUT, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(f"no Dask scheduler answers at {address}") from None
        for logger in map(logging.getLogger, ("distributed", "asyncio", "tornado")):
            self.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)  # they tell of a lost scheduler in tracebacks
        self.callback(self._close)
        self._address = address
        self._executor = self._client.get_executor(pure=False)
        self.cores = 0
        self._last_counted = -math.inf
        self._last_had_workers = time.monotonic()
        self._count_cores()

    def submit(self, *call: Any) -> Future[Any]:
        if self._client.status != "running":
            raise self._failure("has gone")
        return self._executor.submit(*call)  # type: ignore[no-any-return]

    def result(self, future: Future[Any]) -> Any:
        while True:
            self._count_cores()
            if future.done() or wait([future], 1).done:
                try:
                    return future.result()
                except KilledWorker:
                    raise self._failure("gave up on a task that kept killing its workers") from None
                except CancelledError:
                    raise self._failure("has gone, or has cancelled the run") from None

    def _count_cores(self) -> None:
        """Workers may join and leave at any time."""
        now = time.monotonic()
        if now - self._last_counted < _ASK_EVERY and self.cores:
            return
        self._last_counted = now
        threads = None
        with suppress(OSError, CancelledError):
            if self._client.status == "running":
                threads = self._client.sync(self._client.scheduler.ncores, callback_timeout=6 * TIMEOUT)
        if threads is None:
            raise self._failure("has gone")
        self.cores = sum(threads.values())
        if self.cores:
            self._last_had_workers = now
        elif now - self._last_had_workers > TIMEOUT:
            raise self._failure(f"has had no workers for {TIMEOUT:g} s")

    def _failure(self, problem: str) -> InputError:
        return InputError(f"the Dask scheduler at {self._address} {problem}; a run with `out=` can resume")

    def _close(self) -> None:
        with suppress(OSError, CancelledError):
            self._client.close(timeout=TIMEOUT)
