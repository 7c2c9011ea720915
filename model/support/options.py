"""Keywords, each declared once. A command's options, the checks and `help()` all follow from that.

A group of keywords is a TypedDict or a dataclass whose fields are `Annotated[type, Option(...)]`. Its module
imports no heavy library, so that `--help` is instant.
"""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, partial
from inspect import cleandoc
from typing import Any, TypeVar, get_args, get_type_hints

from model.errors import InputError, check_count

Documented = TypeVar("Documented")


@dataclass(frozen=True, eq=False)
class Option:
    help: str
    metavar: str | None = None
    default: Any = None  # in a dataclass, the field's own default serves
    default_text: str | None = None  # the default in words, where no value says it
    check: Callable[[str, Any], Any] | None = None  # from the keyword as a message names it, and the value
    parse: Callable[[str], Any] | None = None  # reads the command line's text; by default, the type does
    gather: Callable[[list[Any]], Any] | None = None  # lets the option be repeated, and joins its values
    python_only: bool = False
    type: Any = None  # filled in from the annotation

    @property
    def shown_default(self) -> str | None:
        unset = self.default is None or self.default is False
        return self.default_text or (None if unset else str(self.default))


def declared(*groups: type) -> dict[str, Option]:
    """The options of these groups, by keyword."""
    return _declared(groups)


@cache
def _declared(groups: tuple[type, ...]) -> dict[str, Option]:
    return {name: option for group in groups for name, option in _options_of(group).items()}


@cache
def _options_of(group: type) -> dict[str, Option]:
    options = {}
    for name, hint in get_type_hints(group, include_extras=True).items():
        for option in getattr(hint, "__metadata__", ()):
            default = vars(group).get(name, option.default)
            options[name] = replace(option, type=get_args(hint)[0], default=default)
    return options


def checked(given: Mapping[str, Any], *groups: type) -> dict[str, Any]:
    """The keywords that were given, each through its check. None stands for the default, and is left out."""
    options = declared(*groups)
    require_known(given, options)
    values = {}
    for name, value in given.items():
        check = options[name].check or (check_switch if options[name].type is bool else None)
        if value is not None:
            values[name] = value if check is None else check(f"`{name}=`", value)
    return values


def with_defaults(given: Mapping[str, Any], *groups: type) -> dict[str, Any]:
    """Every keyword of the groups: checked if it was given, and otherwise its default."""
    defaults = {name: option.default for name, option in declared(*groups).items()}
    return defaults | checked(given, *groups)


def only(given: Mapping[str, Any], *groups: type) -> Any:
    """Those of the keywords that belong to these groups."""
    options = declared(*groups)
    return {name: value for name, value in given.items() if name in options}


def require_known(names: Iterable[str], known: Collection[str], kind: str = "keyword") -> None:
    unknown = [name for name in names if name not in known]
    if unknown:
        meant = get_close_matches(str(unknown[0]), known, 1)
        hint = f"did you mean {meant[0]}?" if meant else f"expected {', '.join(known) or 'none'}"
        raise InputError(f"there is no {kind} {unknown[0]!r}; {hint}")


def note_unused(given: Mapping[str, Any], names: Iterable[str], reason: str) -> None:
    """Say so if any of these keywords was given. It is no error, as one file of options serves many calls."""
    for name in names:
        if given.get(name) is not None:
            warnings.warn(f"`{name}=` has no effect here: {reason}", stacklevel=3)


def documents(*groups: type) -> Callable[[Documented], Documented]:
    """Add a line for each keyword of these groups to a docstring."""

    def extend(owner: Documented) -> Documented:
        lines = [cleandoc(owner.__doc__ or "")]
        for name, option in declared(*groups).items():
            default = f" Default: {option.shown_default}." if option.shown_default else ""
            lines.append(f"{name}: {option.help}{default}")
        owner.__doc__ = "\n".join(lines)
        return owner

    return extend


def choice(*allowed: str) -> Callable[[str, Any], str]:
    """The check for a keyword that is one of a few words."""

    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in allowed:
            raise InputError(f"{name} must be {', '.join(allowed[:-1])} or {allowed[-1]}, not {value!r}")
        return value

    return check


def check_switch(name: str, value: Any) -> bool:
    """Text such as "no" would count as true."""
    if hasattr(value, "__len__") or value not in (False, True):
        raise InputError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def counting(low: int = 1, high: int = 2**63 - 1) -> Callable[[str, Any], int]:
    """The check for a keyword that is a whole number."""
    return partial(check_count, low=low, high=high)


def split_options(name: str) -> tuple[str, dict[str, str]]:
    """A name and its options, from text such as `mdp+window=9` or `file.py:Class+fear=3`.

    Only `+key=` starts an option, so that a file's name or a number may hold a plus.
    """
    base, *rest = (part.strip() for part in re.split(r"\+\s*(\w+)\s*=", name))
    options = dict(zip(rest[::2], rest[1::2], strict=True))
    if 2 * len(options) < len(rest):
        raise InputError(f"{name}: expected each option once")
    return base, options
