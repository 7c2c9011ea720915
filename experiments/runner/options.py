"""The keywords that say where tasks run and where their results go. Every world's calls share them."""

from numbers import Real
from os import PathLike
from typing import Annotated, TypedDict

from model.errors import InputError
from model.support.options import Option, counting

PATIENCE = 10.0

OutPath = str | PathLike[str] | None


def _check_seconds(name: str, seconds: float) -> float:
    if not (isinstance(seconds, Real) and seconds > 0):
        raise InputError(f"{name} must be a positive number of seconds, not {seconds!r}")
    return seconds


class SeedOption(TypedDict, total=False):
    seed: Annotated[
        int, Option("Fixes the result, whatever the number of workers.", default=0, check=counting(0))
    ]


class OverwriteOption(TypedDict, total=False):
    overwrite: Annotated[bool, Option("Replace a file that is not as pursuit wrote it, or a different run.")]


class HostOptions(TypedDict, total=False):
    """Of every call that runs a user's code."""

    workers: Annotated[
        int | None,
        Option(
            "Cores to use. With 1, your own code runs in this process.",
            default_text="all",
            check=counting(1, 1024),
        ),
    ]
    patience: Annotated[
        float,
        Option(
            "Stop your own code when one call to it takes this long.",
            "SECONDS",
            PATIENCE,
            check=_check_seconds,
        ),
    ]


class ClusterOptions(HostOptions, total=False):
    """Of every call that has many tasks."""

    scheduler: Annotated[str | None, Option("Run on this Dask cluster.", "ADDRESS")]


class StudyOptions(ClusterOptions, OverwriteOption, total=False):
    """Of every call that can be resumed."""

    out: Annotated[OutPath, Option("Write the results in this folder, and resume from it.", "DIR")]
