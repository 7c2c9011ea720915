"""The result of `check`, for people and as JSON."""

from typing import Any

from experiments.cli.console import print_table
from experiments.tracking.checking import Mismatch, Verdict, differing


def print_verdict(verdict: Verdict) -> None:
    mismatch = verdict.mismatch
    if mismatch is None:
        motion = verdict.transition or f"the {verdict.target}"
        print(
            f"{verdict.name} agrees with the exact filter for {motion}, "
            f"to {verdict.tolerance:g}, after every call of {verdict.games} games."
        )
        return
    print(
        f"{verdict.name} differs from the exact filter. The smallest game found, as code that repeats it:\n"
    )
    print("\n".join(f"    {line}" for line in _code(verdict, mismatch)), end="\n\n")
    if mismatch.failure:
        rows = [(node, f"{probability:.6g}") for node, probability in mismatch.exact.items()]
        print_table(["node", "exact"], rows, title=f"At the last line {mismatch.failure}\n")
        return
    wrong = differing(mismatch.exact, mismatch.yours, verdict.tolerance)
    pairs = {
        node: (mismatch.exact.get(node, 0), mismatch.yours.get(node, 0))
        for node in mismatch.exact | mismatch.yours
    }
    table = [
        (repr(node), f"{exact:.6f}", f"{yours:.6f}", f"{yours - exact:+.3g}" if node in wrong else "")
        for node, (exact, yours) in pairs.items()
    ]
    print_table(
        ["node", "exact", "yours", "difference"],
        table,
        title="They first differ after the last line:\n",
    )


def _code(verdict: Verdict, mismatch: Mismatch) -> list[str]:
    game = mismatch.game
    name = verdict.name.rpartition(":")[2]
    return [
        f"graph = networkx.Graph({list(game.edges)})",
        f'f = {name}(graph, "{verdict.target}", {game.agent}, {game.start})  # agent, start',
        *(f"f.{method}({', '.join(map(repr, arguments))})" for method, arguments in mismatch.calls),
    ]


def verdict_document(verdict: Verdict) -> dict[str, Any]:
    document: dict[str, Any] = {"passed": verdict.passed, "target": verdict.target, "games": verdict.games}
    if mismatch := verdict.mismatch:
        document["mismatch"] = {
            "edges": mismatch.game.edges,
            "agent": mismatch.game.agent,
            "start": mismatch.game.start,
            "calls": [[method, *arguments] for method, arguments in mismatch.calls],
            "exact": {str(node): probability for node, probability in mismatch.exact.items()},
            "yours": {str(node): probability for node, probability in mismatch.yours.items()},
            "failure": mismatch.failure or None,
        }
    return document
