"""The `pursuit track`, `pursuit check` and `pursuit particles` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.cli.console import (
    Json,
    Patience,
    Scheduler,
    Seed,
    Workers,
    new_app,
    print_json,
    print_table,
    taking,
)
from experiments.cli.graph_options import GraphFormat
from experiments.cli.model_options import (
    Distraction,
    FalsePositive,
    Target,
    Transition,
    map_options,
    model_keywords,
    model_options,
)
from experiments.output.storage import check_writable
from experiments.runner.watchdog import PATIENCE
from model.errors import InputError

app = new_app("Track a target from your own log, or check your own filter.")

_PICTURES = (".png", ".svg", ".pdf")

FalseNegative = Annotated[float, typer.Option(metavar="P", help="How often a survey misses the target.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE.nc", help="Save the result as netCDF.")]


@app.command()
@taking(model_options, map_options)
def track(
    graph: Annotated[Path, typer.Argument(metavar="GRAPH", help="A graph file, or a map.")],
    log: Annotated[
        Path | None,
        typer.Argument(metavar="[LOG]", help="A table of round,agent,survey,found or time,lat,lon,found."),
    ] = None,
    smooth: Annotated[bool, typer.Option("--smooth", help="Condition every round on the whole log.")] = False,
    particles: Annotated[
        int | None, typer.Option(metavar="N", help="Estimate with a particle filter.")
    ] = None,
    fit: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="First estimate any of distraction,false-negative,false-positive, or transition.",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Save every round as .nc, or the last as .geojson or .csv. May be repeated."
        ),
    ] = None,
    plot: Plot = None,
    seed: Seed = 0,
    json: Json = False,
    **options: Any,
) -> None:
    """Work out where a hidden target is, from a log of where you looked."""
    suffixes = {check_writable(path, ".nc", ".geojson", ".csv").suffix.lower() for path in out or []}
    _check_outputs(None, plot)
    import inference
    from experiments.cli import tracking_tables
    from experiments.tracking.results import save_beliefs
    from model.description import Model
    from model.roads.ground import Ground

    model = Model(graph, **model_keywords(options))
    if ".geojson" in suffixes:
        Ground(model.graph)  # refuses a map without coordinates, before the long work
    fitted = None if fit is None else inference.fit(model, log, fit)
    if fitted is not None:
        tracking_tables.note_unfitted(fitted)
        model = model.but(**{"transition": fitted} if "transition" in fitted else fitted.estimate.to_series())
    # A map shows only the last belief, where a heat map shows them all.
    whole = bool(json or smooth or ".nc" in suffixes or (plot and model.graph.coordinates is None))
    beliefs = inference.track(
        model, log, smooth=smooth, path=whole, history=whole, particles=particles, seed=seed
    )
    beliefs.attrs |= {} if fit is None else {"fit": fit}
    for path in out or []:
        save_beliefs(beliefs, path)
    if plot:
        from experiments.output.figures import save_figure
        from experiments.tracking.pictures import draw_beliefs

        save_figure(draw_beliefs(beliefs), plot)
    if json:
        tracking_tables.print_beliefs_json(beliefs, fitted)
        return
    if fitted is not None:
        tracking_tables.print_fit(fitted)
    tracking_tables.print_summary(model, beliefs)


@app.command()
def check(
    filter: Annotated[str, typer.Argument(metavar="file.py:Class", help="Your filter.")],
    target: Target = "prey",
    transition: Transition = None,
    tolerance: Annotated[
        float, typer.Option(help="The largest difference in a probability to let pass.")
    ] = 1e-9,
    distraction: Distraction = 0.4,
    false_negative: FalseNegative = 0.0,
    false_positive: FalsePositive = 0.0,
    patience: Patience = PATIENCE,
    workers: Workers = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Check your own filter against the exact one.

    If they differ, print the smallest game that shows it, and exit with status 1.
    """
    from experiments.cli.check_tables import print_verdict, verdict_document
    from experiments.tracking import checking

    verdict = checking.check(
        filter,
        target=target,
        transition=transition,
        tolerance=tolerance,
        distraction=distraction,
        false_negative=false_negative,
        false_positive=false_positive,
        seed=seed,
        patience=patience,
        workers=workers,
    )
    if json:
        print_json(verdict_document(verdict))
    else:
        print_verdict(verdict)
    raise typer.Exit(0 if verdict.passed else 1)


@app.command()
def particles(
    graph: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A graph file.", show_default="a ring of 50 nodes")
    ] = None,
    counts: Annotated[
        str, typer.Option(metavar="LIST", help="Numbers of particles.")
    ] = "10,30,100,300,1000,3000,10000",
    target: Target = "prey",
    games: Annotated[int, typer.Option(help="Simulated games.")] = 30,
    rounds: Annotated[int, typer.Option(help="The most rounds in a game.")] = 50,
    false_negative: FalseNegative = 0.0,
    false_positive: FalsePositive = 0.0,
    out: Out = None,
    plot: Plot = None,
    graph_format: GraphFormat = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Measure the particle filter's error as its particles grow."""
    _check_outputs(out, plot)
    try:
        numbers = [int(count) for count in counts.split(",")]
    except ValueError:
        raise InputError(f"--counts must be whole numbers with commas between, not {counts!r}") from None
    from experiments import tracking
    from experiments.output.figures import save_figure
    from experiments.output.storage import save_dataset
    from model.io.graph_files import read_graph

    errors = tracking.particle_error(
        None if graph is None else read_graph(graph, graph_format),
        particles=numbers,
        target=target,
        games=games,
        rounds=rounds,
        false_negative=false_negative,
        false_positive=false_positive,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    ).assign_attrs(graph=str(graph or "ring"))
    if out:
        save_dataset(errors, out)
    if plot:
        save_figure(tracking.draw_particle_error(errors), plot)
    means = errors.mean("game").to_dataframe().reset_index()
    if json:
        print_json({"results": means.to_dict("records")})
    else:
        rows = [
            (f"{count:,}", f"{error:.4f}", f"{share:.1%}")
            for count, error, share in means.itertuples(index=False)
        ]
        print_table(["particles", "total variation", "rounds with a restart"], rows, text_columns=0)


def _check_outputs(out: Path | None, plot: Path | None) -> None:
    if out:
        check_writable(out, ".nc")
    if plot:
        check_writable(plot, *_PICTURES)
