"""The `pursuit chase` commands."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from experiments import chase
from experiments.chase.options import (
    WORLD,
    ExactOptions,
    ExportOptions,
    PlayOptions,
    RunOptions,
    SettingOption,
    SettingsOption,
    SolveOptions,
)
from experiments.cli.console import Json, new_app, print_json, print_summary, taking
from experiments.report.outputs import Outputs
from experiments.report.results import records

app = new_app("Hunt a prey on a graph while a predator hunts you.")

AgentList = Annotated[str, Option(metavar="LIST", help="From 1 to 8 (or ranges), planner and file.py:Class.")]


def _report(experiment: Any, as_json: bool, **options: Any) -> None:
    from experiments.chase import report
    from experiments.chase.running import FILES

    results = experiment(**options)
    if as_json:
        rows = {"results": report.result_rows(results), "comparisons": report.comparison_rows(results)}
        print_json(
            rows | {"stopped": json.loads(results.attrs.get("stopped", "{}")), "parameters": results.attrs}
        )
        return
    print_summary(report.results_summary(results))
    if out := options.get("out"):
        print(f"\nWrote {', '.join(str(Path(out, name)) for name in FILES)}")


@app.command()
@taking(SettingsOption, RunOptions, *WORLD)
def run(agents: AgentList = "1-8", as_json: Json = False, **options: Any) -> None:
    """Play many games with each agent, and compare their win rates."""
    _report(chase.run, as_json, agents=agents, **options)


@app.command()
@taking(PlayOptions, *WORLD)
def play(
    agent: Annotated[str, Option(metavar="NAME", help="1 to 8, planner or file.py:Class.")],
    out: Annotated[
        Path | None, Option(metavar="FILE.nc", help="Store the game, and its heat map beside it.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play one game, and show what the agent believed."""
    from experiments.chase.report import KINDS, game_summary

    picture = out.with_suffix(".png") if out and out.suffix.lower() == ".nc" else None
    outputs = Outputs(out, picture, chase.draw_game, KINDS["chase-game"])
    record = chase.play(agent, **options)
    outputs.save(record)
    if as_json:
        positions = dict(zip(record["role"].values.tolist(), record["position"].values.tolist(), strict=True))
        asked = zip(record["survey"].values.tolist(), record["surveyed"].values, strict=True)
        steps = {"surveys": [node if done else None for node, done in asked], "moves": record["move"].values}
        print_json(record.attrs | {"rounds": record.sizes["round"], "positions": positions} | steps)
        return
    print_summary(game_summary(record))
    written = f"{out}, {picture}" if picture else out
    print(f"Wrote {written}" if out else "Add --out game.nc for its beliefs and heat map.")


@app.command()
@taking(SettingsOption, RunOptions, *WORLD)
def sweep(
    vary: Annotated[
        str, Option(metavar="PARAMETER=V1,V2,…", help="Such as distraction, false-negative or nodes.")
    ],
    agents: AgentList = "1-8",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Repeat a run for each value of one parameter."""
    _report(chase.sweep, as_json, vary=vary, agents=agents, **options)


@app.command()
@taking(SettingOption, RunOptions, *WORLD)
def cross(
    vary: Annotated[
        str, Option(metavar="PARAMETER=V1,V2,…", help="The true values, such as distraction=0,0.4,0.8.")
    ],
    assumed: Annotated[
        str | None, Option(metavar="V1,V2,…", help="Those that agents assume.", show_default="the true ones")
    ] = None,
    agents: AgentList = "8,planner",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Cross true with assumed models, and draw a heat map of the win rates."""
    _report(chase.cross, as_json, vary=vary, assumed=assumed, agents=agents, **options)


@app.command()
@taking(RunOptions, *WORLD)
def drone(agents: AgentList = "7,8,planner", as_json: Json = False, **options: Any) -> None:
    """Show what a defective drone costs, ignored and allowed for. The default defect is 10% misses."""
    _report(chase.drone, as_json, agents=agents, **options)


@app.command()
@taking(SolveOptions, *WORLD)
def solve(as_json: Json = False, **options: Any) -> None:
    """Find the optimal policy with nothing hidden."""
    from experiments.chase.report import optimal_figures, values_summary

    values = chase.solve(**options)
    if as_json:
        print_json(optimal_figures(values))
        return
    print_summary(values_summary(values))
    if "out" in options:
        print(f"\nWrote {options['out']}")


@app.command()
@taking(ExactOptions, *WORLD)
def exact(agents: AgentList, as_json: Json = False, **options: Any) -> None:
    """Compute, without sampling, the results of memoryless agents that see everything."""
    from experiments.chase.report import exact_table

    answers = chase.exact(agents, **options)
    if as_json:
        print_json({"results": records(answers)})
    else:
        print_summary([exact_table(answers)])


@app.command()
@taking(ExportOptions, *WORLD)
def export(
    out: Annotated[Path, Option(metavar="FILE.pomdpx", help="The file to write.")], **options: Any
) -> None:
    """Write the game as a POMDPX file, for SARSOP and other solvers."""
    chase.export(out, **options)
    print(f"Wrote {out}")
