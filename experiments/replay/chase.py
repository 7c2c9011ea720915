"""The chase's files."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import xarray as xr

from experiments.chase import pictures
from experiments.output.figures import BLUE, GREEN, RED
from experiments.replay.boards import Nodes
from experiments.replay.kinds import Kind, ReportTable, from_attributes, records
from experiments.replay.scene import Heat, Layer, Marks, Scene, Token
from experiments.replay.style import Style
from experiments.replay.tracking import entropy_curve, survey_marks

_AGENT = Style("agent", "disc", GREEN, size=1.1)
_ANIMALS = {"prey": Style("prey", "mouse", BLUE), "predator": Style("predator", "cat", RED)}
_NEXT = Style("agent's next node", "disc", None, GREEN, 1.05)


def game_scene(game: xr.Dataset) -> Scene:
    """A frame for each round as it starts, and a last one for how the game ended."""
    nodes, rounds = Nodes(game["node"].values), np.arange(game.sizes["round"])

    def path(role: str) -> np.ndarray:
        parts = game["position"].sel(role=role), game["final_position"].sel(role=[role])
        return np.concatenate([nodes.find(part.values) for part in parts])

    hidden = [name for name in _ANIMALS if game.attrs["hidden"] in (name, "both")]
    tokens, heats = [Token.plain(_AGENT, path("agent"))], []
    for name, style in _ANIMALS.items():
        belief = game["belief"].sel(target=name).transpose("round", "phase", "node").values
        belief = np.concatenate([belief, np.full_like(belief[:1], np.nan)])
        heats.append(Heat(name, str(style.fill), belief, len(tokens)))
        tokens.append(Token.plain(style, path(name), seen=name not in hidden))
        tokens[-1].seen[-1] = True
    surveyed, found = game["surveyed"].values, game["found"].any("target").values
    surveys = survey_marks(rounds[surveyed], nodes.find(game["survey"].values)[surveyed], found[surveyed])
    phases, end = game["phase"].values.tolist(), int(game["round"][-1]) + 1
    return Scene(
        nodes.board(game["edges"].values),
        "round",
        np.append(game["round"].values, end),
        _captions(game),
        tokens,
        [Marks.on_nodes(_NEXT, nodes.find(game["move"].values), rounds, rounds + 1), *surveys],
        [entropy_curve(heat, phases.index("survey")) for heat in heats if heat.name in hidden],
        heats,
        [Layer("both", (0, 1), (1, 2)), Layer("prey", (0,), (1, 2)), Layer("predator", (1,), (1, 2))],
        phases=phases,
        phase=phases.index("survey"),
        end=end,
    )


def _captions(game: xr.Dataset) -> Callable[[int], str]:
    surveyed, surveys, moves = (game[name].values.tolist() for name in ("surveyed", "survey", "move"))
    here, found = (
        game["position"].sel(role="agent").values.tolist(),
        game["found"].transpose("round", ...).values,
    )
    last = game["final_position"].sel(role="agent").item()
    ending = {
        "win": f"The agent catches the prey on {last}.",
        "loss": f"The predator catches the agent on {last}.",
        "timeout": "Time is up.",
    }[game.attrs["outcome"]]

    def caption(frame: int) -> str:
        if frame == len(moves):
            return ending
        seen = " and ".join(f"the {name}" for name, hit in zip(_ANIMALS, found[frame], strict=True) if hit)
        survey = f"A survey of {surveys[frame]} reports {seen or 'nothing'}. " if surveyed[frame] else ""
        return (
            f"{survey}The agent {'stays on' if moves[frame] == here[frame] else 'moves to'} {moves[frame]}."
        )

    return caption


def _results_tables(results: xr.Dataset) -> list[ReportTable]:
    from experiments.chase.results import result_rows

    keys = [*filter(None, [results.attrs.get("varied")]), "agent", "hidden"]
    columns = {key.replace("_", " "): f"{{{key}}}" for key in keys} | {
        "won": "{win_rate:.2%}",
        "95% interval": "{interval[0]:.2%} to {interval[1]:.2%}",
        "lost": "{losses:,}",
        "timeouts": "{timeouts:,}",
        "rounds": "{mean_rounds:.1f}",
        "prey known": "{prey_known:.0%}",
        "predator known": "{predator_known:.0%}",
    }
    return [ReportTable.of(result_rows(pictures.with_all_dimensions(results)), columns, len(keys))]


_ANSWERS = {"win probability": "{win_probability:.6f}", "expected rounds": "{expected_rounds:.3f}"}


def _tuning_tables(tuned: xr.Dataset) -> list[ReportTable]:
    columns = {"trial": "{trial}", "case": "{case}", "lost": "{loss_rate:.3%}", "rounds": "{mean_rounds:.1f}"}
    return [
        ReportTable.of(records(tuned[["best"]]), {"constant": "{constant}", "best": "{best:g}"}),
        ReportTable.of(records(tuned[["loss_rate", "mean_rounds"]]), columns, 2),
    ]


KINDS = {
    "chase-game": Kind(
        "belief position final_position surveyed survey found move edges",
        pictures.describe_game,
        pictures.draw_game,
        game_scene,
    ),
    "chase-results": Kind(
        "win_rate interval games wins losses timeouts mean_rounds prey_known predator_known",
        lambda results: f"The chase: {pictures.describe_run(results)}",
        pictures.draw_results,
        tables=_results_tables,
    ),
    "chase-values": Kind(
        "win_probability expected_rounds",
        from_attributes("The chase under optimal play, with nothing hidden"),
        pictures.draw_values,
        tables=lambda values: [
            ReportTable.of(
                [values.attrs], _ANSWERS | {"from the worst start": "{worst_expected_rounds:.3f}"}, 0
            )
        ],
    ),
    "chase-exact": Kind(
        "win_probability expected_rounds",
        from_attributes("The chase without sampling, with nothing hidden"),
        pictures.draw_exact,
        tables=lambda answers: [ReportTable.of(records(answers), {"agent": "{agent}"} | _ANSWERS)],
    ),
    "chase-tuning": Kind(
        "loss_rate mean_rounds best",
        from_attributes("Tuning the planner: {graphs:,} graphs × {games_per_graph:,} games"),
        pictures.draw_tuning,
        tables=_tuning_tables,
    ),
}
