"""From what PyMOL's parser makes of a command line, to the values that the user meant."""

import os
import re
from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

from pymol import cmd

from phisical_core.errors import PhisicalError
from phisical_core.viewer import COMMANDS, Argument, Command, ValueType

_TERM = re.compile(r"(omega|phi|psi|chi|joint|prepro|[ωφϕψχ])[\d₁-₅]?($|[ +|])", re.IGNORECASE)
_REMARK = re.compile(r"(^|\s+)# [^'\"/\\]*$")  # not within a quoted name or a path
_REPORT_FILES = (".txt", ".json", ".csv", ".html")


def signature_of(command: Command) -> Signature:
    return Signature(
        [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=Parameter.empty if each.required else each.default)
            for name, each in command.arguments_in("pymol").items()
        ]
    )


def bind(command: Command, args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
    """What was given, by PyMOL's names. PyMOL splits `query=chi|phi,psi` at its comma, so the parts are rejoined."""
    arguments = command.arguments_in("pymol")
    places = {each.type: (place, name) for place, (name, each) in enumerate(arguments.items())}
    typed, kwargs = "_self" in kwargs, {name: value for name, value in kwargs.items() if name != "_self"}
    if typed and ValueType.TEXT not in places:
        args, kwargs = _without_remark(args, kwargs)
    if typed and (text := places.get(ValueType.TEXT) or places.get(ValueType.COLUMNS)):
        args, kwargs = _with_whole_text(*text, args, kwargs)
    if ValueType.TERMS in places:
        args, kwargs = _with_all_terms(*places[ValueType.TERMS], args, kwargs)
    try:
        return dict(signature_of(command).bind(*args, **kwargs).arguments)
    except TypeError as error:
        raise PhisicalError(f"phisical_{command.name}: {error}; it takes {', '.join(arguments) or 'none'}") from None


def parse(command: Command, given: dict[str, Any], targets: Callable[..., list]) -> dict[str, Any]:
    """The values for the command's action, from what `bind` gave. `targets` resolves a selection."""
    if command.name in ("report", "mend") and not given.get("filename"):  # its file may come without a selection
        is_file = as_path(given.get("selection")).lower().endswith(_REPORT_FILES)
        given = {**given, "selection": "", "filename": given["selection"]} if is_file else given
    values, states = {}, {}
    for name, argument in command.arguments_in("pymol").items():
        value = given.get(name, argument.default)
        if argument.type in (ValueType.STATE, ValueType.STATES):
            states = {"state": _as_whole(value, name), "all_states": argument.type is ValueType.STATES}
        elif value is not None:
            values[argument] = value
    return {argument.name: _parsed(argument, value, targets, states) for argument, value in values.items()}


def _parsed(argument: Argument, value: Any, targets: Callable[..., list], states: dict[str, Any]) -> Any:
    if argument.type is ValueType.SELECTION:
        selection = value.strip() or argument.default
        nothing = not selection or (selection in ("all", "*") and not cmd.get_object_list("all"))
        return [] if nothing else targets(selection, **states)
    if argument.type is ValueType.STRUCTURE:
        if not isinstance(value, str) or (value not in cmd.get_names("all") and os.path.isfile(as_path(value))):
            return as_path(value)
        return targets(value) if value or argument.required else []
    if argument.type is ValueType.MAP:
        return _as_map(value.strip() if isinstance(value, str) else as_path(value))
    if argument.type is ValueType.SWITCH:
        return _as_switch(value)
    if argument.type is ValueType.LINE and str(value).strip().lower() == "now":
        return "now"
    if argument.type in (ValueType.COUNT, ValueType.LINE):
        return _as_whole(value, argument.pymol or argument.name)
    if argument.type is ValueType.LEVEL and str(value).strip().lower() == "auto":
        return "auto"
    if argument.type in (ValueType.NUMBER, ValueType.LEVEL):
        return _as_number(value, argument.pymol or argument.name)
    if argument.type in (ValueType.FILE_TO_READ, ValueType.FILE_TO_WRITE, ValueType.FOLDER):
        return as_path(value)
    return value


def _without_remark(args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    """PyMOL passes on a `# remark` at the end of a line, and splits it at its commas too."""
    for name, value in kwargs.items():
        if _REMARK.search(str(value)):
            return args, {**kwargs, name: _REMARK.sub("", value)}
    for place, value in enumerate(args):
        if _REMARK.search(str(value)):
            return (*args[:place], *filter(None, [_REMARK.sub("", value)])), kwargs
    return args, kwargs


def _with_whole_text(place: int, name: str, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    parts = [*([kwargs[name]] if name in kwargs else []), *args[place:]]
    if not parts:
        return args, kwargs
    text = ", ".join(parts)
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return args[:place], {**kwargs, name: text[1:-1] if quoted else text}


def _with_all_terms(place: int, name: str, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    first = 0 if name in kwargs else place + 1
    strays = [each for each in args[first:] if isinstance(each, str) and _TERM.match(each)]
    if not strays:
        return args, kwargs
    rest = tuple(each for each in args[first:] if each not in strays)
    if name in kwargs:
        return rest, {**kwargs, name: ",".join([kwargs[name], *strays])}
    return (*args[:place], ",".join([args[place], *strays]), *rest), kwargs


def as_command(command: str, options: dict[str, float | str]) -> str:
    """The line that calls one of `COMMANDS`. With more than a word of text it is Python, where text can do nothing."""
    names = {argument.name: name for name, argument in COMMANDS[command].arguments_in("pymol").items()}
    options = {names[name]: value for name, value in options.items()}
    if all(not isinstance(value, str) or value.isalpha() for value in options.values()):
        words = {key: int(value) if isinstance(value, bool) else value for key, value in options.items()}
        return f"phisical_{command} " + ", ".join(f"{key}={value}" for key, value in words.items())
    return f"/cmd.phisical_{command}({', '.join(f'{key}={value!a}' for key, value in options.items())})"


def _as_whole(value: Any, name: str) -> int:
    try:
        return int(value)
    except (TypeError, ValueError):
        raise PhisicalError(f"{name} must be a whole number, not {value!r}") from None


def _as_number(value: Any, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise PhisicalError(f"{name} must be a number, not {value!r}") from None


def _as_switch(value: Any) -> bool:
    words = {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}
    if str(value).lower() not in words:
        raise PhisicalError(f"say on or off, not {value!r}")
    return words[str(value).lower()]


def _as_map(name: str) -> Any:
    from phisical_core.viewer import AUTO, NONE

    from . import maps

    if found := maps.named(name):
        return found
    if name.lower() in (AUTO, NONE, ""):
        return name.lower()
    if os.path.isfile(path := as_path(name)):
        return Path(path)
    raise PhisicalError(f"{name!r} is neither a map object nor a file")


def as_path(name: Any) -> str:
    """PyMOL leaves the quotes on an argument."""
    return cmd.exp_path(os.fspath(name).strip("'\"")) if name else ""
