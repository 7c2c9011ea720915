"""The `pursuit chase` commands."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from experiments import chase
from experiments.cli.chase_options import AgentList, GraphIndex, HiddenList, many_games, world
from experiments.cli.console import Json, new_app, print_json, print_summary, taking
from experiments.report.results import Outputs, records
from experiments.runner.options import HostOptions, StudyOptions

app = new_app("Hunt a prey on a graph while a predator hunts you.")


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
        print(f"\nWrote {', '.join(str(out / name) for name in FILES)}")


@app.command()
@taking(many_games, StudyOptions, world)
def run(agents: AgentList = "1-8", hidden: HiddenList = None, as_json: Json = False, **options: Any) -> None:
    """Play many games with each agent, and compare their win rates."""
    _report(chase.run, as_json, agents=agents, hidden=hidden, **options)


@app.command()
@taking(HostOptions, world)
def play(
    agent: Annotated[str, Option(metavar="NAME", help="1 to 8, planner or file.py:Class.")],
    hidden: Annotated[
        str | None, Option(metavar="SETTING", help="none, prey, predator or both.", show_default="both")
    ] = None,
    graph_index: GraphIndex = 0,
    game: Annotated[int, Option(help="Which game on that graph, from 0.")] = 0,
    positions: Annotated[
        str | None, Option(metavar="AGENT,PREY,PREDATOR", help="Start on these nodes.", show_default="random")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.nc", help="Store the game, and its heat map beside it.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play one game, and show what the agent believed."""
    from experiments.chase.report import game_summary

    outputs = Outputs(out, out and out.parent / f"{out.stem}.png", chase.draw_game)
    record = chase.play(
        agent, hidden=hidden, graph_index=graph_index, game=game, positions=positions, **options
    )
    outputs.save(record)
    if as_json:
        positions = dict(zip(record["role"].values.tolist(), record["position"].values.tolist(), strict=True))
        asked = zip(record["survey"].values.tolist(), record["surveyed"].values, strict=True)
        steps = {"surveys": [node if done else None for node, done in asked], "moves": record["move"].values}
        print_json(record.attrs | {"rounds": record.sizes["round"], "positions": positions} | steps)
        return
    print_summary(game_summary(record))
    print(f"Wrote {out}, {outputs.picture}" if out else "Add --out game.nc for its beliefs and heat map.")


@app.command()
@taking(many_games, StudyOptions, world)
def sweep(
    vary: Annotated[
        str, Option(metavar="PARAMETER=V1,V2,…", help="Such as distraction, false-negative or nodes.")
    ],
    agents: AgentList = "1-8",
    hidden: HiddenList = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Repeat a run for each value of one parameter."""
    _report(chase.sweep, as_json, vary=vary, agents=agents, hidden=hidden, **options)


@app.command()
@taking(many_games, StudyOptions, world)
def drone(agents: AgentList = "7,8,planner", as_json: Json = False, **options: Any) -> None:
    """Show what a defective drone costs, ignored and allowed for. The default defect is 10% misses."""
    _report(chase.drone, as_json, agents=agents, **options)


@app.command()
@taking(world)
def solve(
    graph_index: GraphIndex = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE.nc", help="Store the values of every state and move.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find the optimal policy with nothing hidden."""
    from experiments.chase.report import optimal_figures, values_summary

    values = chase.solve(graph_index=graph_index, out=out, **options)
    if as_json:
        print_json(optimal_figures(values))
        return
    print_summary(values_summary(values))
    if out is not None:
        print(f"\nWrote {out}")


@app.command()
@taking(HostOptions, world)
def exact(agents: AgentList, graph_index: GraphIndex = 0, as_json: Json = False, **options: Any) -> None:
    """Compute, without sampling, the results of memoryless agents that see everything."""
    from experiments.chase.report import exact_table

    answers = chase.exact(agents, graph_index=graph_index, **options)
    if as_json:
        print_json({"results": records(answers)})
    else:
        print_summary([exact_table(answers)])
