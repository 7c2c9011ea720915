"""What every command shares: its options and its output."""

import inspect
import io
import json
import logging
import math
import re
import shlex
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, update_wrapper
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args

import typer
from typer import Option
from typer.core import TyperCommand

from experiments.cli.options_file import read_options, source_of
from experiments.cli.tables import print_table
from experiments.report.protection import OUTPUTS, writes_files
from experiments.runner.options import OverwriteOption
from model.errors import InputError
from model.support.options import Option as Declared
from model.support.options import declared
from model.support.terminal import note

Command = Callable[..., None]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
OptionsFiles = Annotated[
    list[Path] | None,
    Option(
        "--options",
        metavar="FILE.toml",
        help="Take any of these options from a file. Those typed here win.",
        is_eager=True,
        callback=read_options,
    ),
]


class _Command(TyperCommand):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        """Of an option that is typed twice the last counts, as is usual. A list would lose its first part."""
        _, _, typed = self.make_parser(context).parse_args(list(words))
        for option, count in Counter[Any](typed).items():
            if count > 1 and not (option.multiple or option.is_flag):
                if re.search("LIST|,…", option.metavar or ""):
                    form = option.metavar.replace("LIST", "a list with commas")
                    raise InputError(f"{option.opts[0]} is given twice; give it once, as {form}")
                note(f"note: {option.opts[0]} is given twice, and the last counts")
        return super().parse_args(context, words)


class _App(typer.Typer):
    def command(self, *arguments: Any, **settings: Any) -> Any:
        """Each gets --options. One that writes files gets --overwrite, and cannot replace its inputs."""
        register = super().command(*arguments, cls=_Command, **settings)

        def add(command: Command) -> Command:
            names = inspect.signature(command).parameters.keys()
            command = _with_options_files(command)
            if names & OUTPUTS:
                command = writes_files(command)
                command = command if "overwrite" in names else taking(OverwriteOption)(command)
            return register(command)

        return add


def _with_options_files(command: Command) -> Command:
    def run(context: typer.Context, options_files: OptionsFiles = None, **values: Any) -> None:
        try:
            command(**values)
        except InputError as error:
            if file := source_of(context, with_flags(str(error))):
                raise InputError(f"{file}: {error}") from error
            raise

    return _standing_for(command, run, _named_parameters(run))


def new_app(description: str) -> typer.Typer:
    return _App(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def taking(*groups: type) -> Callable[[Command], Command]:
    """Give a command the options of these groups. Those that were typed reach it in its `**options`.

    A group is declared as `model.options` says. The command's own parameters win over a group's.
    """

    def extend(command: Command) -> Command:
        own = inspect.signature(command).parameters
        added = {
            name: option
            for name, option in declared(*groups).items()
            if not (name in own or option.python_only)
        }

        def run(**values: Any) -> None:
            for name, option in added.items():
                value = values.pop(name)
                if value is not None and value != []:
                    values[name] = option.gather(value) if option.gather else value
            command(**values)

        return _standing_for(command, run, [_as_parameter(*item) for item in added.items()])

    return extend


def _standing_for(command: Command, run: Command, added: list[inspect.Parameter]) -> Command:
    """`run`, which typer then sees as the command with some more parameters."""
    parameters = [*_named_parameters(command), *added]
    update_wrapper(run, command)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _named_parameters(function: Command) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [each.replace(kind=each.KEYWORD_ONLY) for each in parameters if each.kind != each.VAR_KEYWORD]


@cache
def _as_parameter(name: str, option: Declared) -> inspect.Parameter:
    """A declared keyword as typer takes it."""
    kinds = [kind for kind in get_args(option.type) or [option.type] if kind is not NoneType]
    kind: Any = kinds[0] if kinds in ([int], [float], [bool]) else str
    default = f"  [default: {option.shown_default}]" if option.shown_default else ""
    settings: dict[str, Any] = {"help": option.help + default, "show_default": False}
    if option.parse:
        kind = str
        settings["parser"] = _parser(option.parse)
    flag = Option("--" + name.replace("_", "-"), metavar=option.metavar, **settings)
    annotation = Annotated[(list[kind] if option.gather else kind) | None, flag]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parser(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def value(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return value


def set_up_output() -> None:
    """Warnings and log records become notes on standard error."""
    warnings.showwarning = lambda message, *_, **__: note(f"note: {with_flags(str(message))}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label that the terminal's encoding lacks is spelt out
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("pursuit")  # says, for one, how large a graph was read
    logger.handlers = [_Notes()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))


def with_flags(message: str) -> str:
    """Respell the keywords that a message names: `one_way='follow'` becomes --one-way follow."""

    def flag(keyword: re.Match[str]) -> str:
        name = "--" + keyword[1].replace("_", "-")
        value = keyword[2].strip("'")
        return name if value in ("", "True") else f"{name} {shlex.quote(value)}"

    return re.sub(r"`([a-z_]+)=([^`]*)`", flag, message)


def read_numbers(text: str, complaint: str) -> list[int]:
    try:
        return [int(word) for word in re.split(r"\s*,\s*|\s+", text.strip())]
    except ValueError:
        raise InputError(f"{complaint}, not {text!r}") from None


def print_json(document: Any) -> None:
    """Print strict JSON, in which a number that is not finite becomes null."""
    print(json.dumps(_plain(document)))


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def print_summary(summary: Iterable[Any]) -> None:
    """Print a result's tables and paragraphs, with an empty line between them."""
    for index, part in enumerate(summary):
        if index:
            print()
        if isinstance(part, str):
            print(part)
        else:
            print_table(*part)
