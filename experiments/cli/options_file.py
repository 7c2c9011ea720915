"""`--options FILE.toml`: a command's options and arguments, read from a file as if they had been typed.

They become the command's defaults, so whatever is typed wins.
"""

import os
import re
from pathlib import Path
from typing import Any

import typer

from experiments.report.protection import OUTPUTS
from model.errors import InputError
from model.io.text import read_text
from model.support.options import require_known

PARAMETER = "options_files"


def read_options(context: typer.Context, files: list[Path] | None) -> list[Path] | None:
    """Of several files, the later wins. `context.meta` notes which file gave each value."""
    for file in files or ():
        import tomllib

        text = read_text(file, max_megabytes=1)
        try:
            entries = _entries_for(context, tomllib.loads(text))
            values = dict(_read_entry(context, key, value, file.parent) for key, value in entries.items())
        except tomllib.TOMLDecodeError as error:
            raise InputError(f'{file}: expected TOML, as in seed = 1 or out = "a.nc": {error}') from None
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        context.default_map = {**(context.default_map or {}), **values}
        context.meta.setdefault(PARAMETER, {}).update(dict.fromkeys(values, file))
    return files


def source_of(context: typer.Context, message: str) -> Path | None:
    """The file that gave an option, or a value, of which this message complains."""
    files = context.meta.get(PARAMETER, {})
    for key, parameter in _parameters(context).items():
        if parameter.name in files and context.get_parameter_source(parameter.name).name == "DEFAULT_MAP":  # type: ignore[union-attr]
            value = context.lookup_default(parameter.name)
            texts = value if isinstance(value, list) else [value]
            quoted = any(repr(text) in message or message.startswith(f"{text}: ") for text in texts)
            if quoted or re.search(rf"--{key}(?![\w-])", message):
                return files[parameter.name]
    return None


def _entries_for(context: Any, document: dict[str, Any]) -> dict[str, Any]:
    """The keys at the top, then those under [chase], then those under [chase.run], for `chase run`."""
    entries: dict[str, Any] = {}
    group = context.find_root().command
    for word in [*_command_words(context), None]:
        commands = getattr(group, "commands", {})
        own = {
            key: value for key, value in document.items() if not (key in commands and isinstance(value, dict))
        }
        dashed = {key.lstrip("-").replace("_", "-"): value for key, value in own.items()}
        if len(dashed) < len(own):
            raise InputError("an option is given twice, with a dash and with an underscore")
        entries |= dashed
        if word:
            document = {} if word in own else document.get(word, {})
            group = commands[word]
    return entries


def _command_words(context: Any) -> list[str]:
    return [*_command_words(context.parent), context.command.name] if context.parent else []


def _parameters(context: typer.Context) -> dict[str, Any]:
    """By the key that names each: an option's flag without its dashes, or an argument's name."""
    offered = (
        each
        for each in context.command.params
        if each.name != PARAMETER and not getattr(each, "hidden", False)
    )
    return {each.opts[0].lstrip("-").replace("_", "-"): each for each in offered}


def _read_entry(context: typer.Context, key: str, value: Any, folder: Path) -> tuple[str, Any]:
    """The parameter's name, and its text as it would be typed: a list, if the option may be repeated."""
    parameters = _parameters(context)
    try:
        require_known([key], parameters, "option")
    except InputError as error:
        if "did you mean" in str(error):
            raise
        raise InputError(
            f"`{' '.join(_command_words(context))}` has no option {key!r}; "
            "if it is another command's, put it under that command's [heading]"
        ) from None
    parameter = parameters[key]
    if isinstance(value, dict):
        value = [f"{name}={_as_typed(item)}" for name, item in value.items()]
    is_output = parameter.name in OUTPUTS
    items = value if isinstance(value, list) and not _is_place(parameter, value) else [value]
    texts = [_rebased(_as_typed(item), folder, is_output=is_output) for item in items]
    repeatable = parameter.multiple or parameter.nargs == -1
    if len(texts) > 1 and is_output and not repeatable:
        raise InputError(f"{key}: expected one name, not a list")
    typed = texts if repeatable else ",".join(texts)
    try:
        parameter.process_value(context, typed)
    except typer.BadParameter as error:
        raise InputError(f"{key} = {value!r:.60}: {error.message}") from None
    return parameter.name, typed


def _is_place(parameter: Any, values: list[Any]) -> bool:
    """[54.1, 3.2] is one place where an option takes places, since no node's label is a float."""
    kinds = set(map(type, values))
    takes_places = re.search("NODE|PLACE|LAT,LON", parameter.metavar or "")
    return bool(takes_places) and len(values) == 2 and float in kinds and kinds <= {int, float}


def _as_typed(value: Any) -> str:
    if isinstance(value, list):  # such as a place, [48.41, 15.6]
        return ",".join(map(_as_typed, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _rebased(text: str, folder: Path, *, is_output: bool) -> str:
    """With its paths taken from the folder, as in `a.py:Team+weights=w.json`.

    An input may also be a name, such as `walk`. It is a path if it has a dot or a slash, and exists there.
    """
    path = folder / os.path.expanduser(text)
    if is_output or (os.path.exists(path) and re.search(r"\w[./\\]|[/\\]\w", text)):
        return str(path)
    if re.search("[,+=:]", text):
        return re.sub("[^,+=:]+", lambda part: _rebased(part[0], folder, is_output=False), text)
    return text
