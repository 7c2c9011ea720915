"""Random streams that kernels can use, each derived from a few integers (SplitMix64).

A game's streams come from (seed, graph, game, purpose), so it replays alone, on any worker.
"""

import numpy as np
from numpy.typing import NDArray

from model.compiled import kernel

Stream = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def new_stream(*keys: int) -> Stream:
    """The stream that these integers name."""
    stream = np.zeros(1, np.uint64)
    for key in keys:
        branch(stream, key, stream)
    return stream


@kernel(inline=True)
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@kernel(inline=True)
def branch(parent: Stream, key: int, child: Stream) -> None:
    """Restart `child` as the independent stream that `key` names under `parent`, which does not advance."""
    child[0] = _scramble(_scramble(parent[0] + _GOLDEN) + np.uint64(np.int64(key)))


@kernel(inline=True)
def _next_bits(stream: Stream) -> np.uint64:
    stream[0] += _GOLDEN
    return _scramble(stream[0])


@kernel(inline=True)
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return float(np.int64(_next_bits(stream) >> np.uint64(11))) * 2.0**-53


@kernel(inline=True)
def below(stream: Stream, count: int) -> int:
    """One of 0 … count − 1."""
    return int(uniform(stream) * count)
