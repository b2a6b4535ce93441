"""From what PyMOL's parser makes of a command line, to the values that the user meant."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from typing import Any

from pymol import cmd

from phisical_core.errors import PhisicalError

_TERM = re.compile(r"(omega|phi|psi|chi|joint|prepro|[ωφϕψχ])[\d₁-₅]?($|[ +|])", re.IGNORECASE)
_REMARK = re.compile(r"(^|\s+)# [^'\"/\\]*$")  # not within a quoted name or a path
_PLACE_OF_QUERY = 2  # in each command that has one
_SECOND_AND_TEXT = ("comment", "labels")  # arguments that may have commas in them, each the second of its command


def bind(function: Callable[..., Any], args: tuple, kwargs: dict[str, Any]) -> Callable[[], Any]:
    """The call. PyMOL splits `query=chi|phi,psi` at its comma, so the stray parts are joined on again."""
    signature = inspect.signature(function)
    typed, kwargs = "_self" in kwargs, {name: value for name, value in kwargs.items() if name != "_self"}
    if typed and "comment" not in signature.parameters:
        args, kwargs = _without_remark(args, kwargs)
    if typed and (text := next((name for name in _SECOND_AND_TEXT if name in signature.parameters), None)):
        args, kwargs = _with_whole_text(text, args, kwargs)
    if option := next((name for name in ("query", "plot") if name in signature.parameters), None):
        first = 0 if option in kwargs else _PLACE_OF_QUERY + 1
        strays = [each for each in args[first:] if isinstance(each, str) and _TERM.match(each)]
        args = args[:first] + tuple(each for each in args[first:] if each not in strays)
        if strays and option in kwargs:
            kwargs[option] = ",".join([kwargs[option], *strays])
        elif strays:
            args = (*args[:_PLACE_OF_QUERY], ",".join([args[_PLACE_OF_QUERY], *strays]), *args[first:])
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise PhisicalError(
            f"{function.__name__}: {error}; it takes {', '.join(signature.parameters) or 'none'}"
        ) from None
    return functools.partial(function, *args, **kwargs)


def _without_remark(args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    """PyMOL passes on a `# remark` at the end of a line, and splits it at its commas too."""
    for name, value in kwargs.items():
        if _REMARK.search(str(value)):
            return args, {**kwargs, name: _REMARK.sub("", value)}
    for place, value in enumerate(args):
        if _REMARK.search(str(value)):
            return (*args[:place], *filter(None, [_REMARK.sub("", value)])), kwargs
    return args, kwargs


def _with_whole_text(name: str, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    parts = [*([kwargs[name]] if name in kwargs else []), *args[1:]]
    if not parts:
        return args, kwargs
    text = ", ".join(parts)
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return args[:1], {**kwargs, name: text[1:-1] if quoted else text}


def as_command(name: str, options: dict[str, int | bool | str]) -> str:
    """The line that calls a command. With more than a word of text it is Python, where that text can do nothing."""
    if all(not isinstance(value, str) or value.isalpha() for value in options.values()):
        words = {key: value if isinstance(value, str) else int(value) for key, value in options.items()}
        return f"{name} " + ", ".join(f"{key}={value}" for key, value in words.items())
    return f"/cmd.{name}({', '.join(f'{key}={value!a}' for key, value in options.items())})"


def as_whole(value: Any, name: str) -> int:
    try:
        return int(value)
    except ValueError:
        raise PhisicalError(f"{name} must be a whole number, not {value!r}") from None


def as_switch(value: Any) -> bool:
    words = {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}
    if str(value).lower() not in words:
        raise PhisicalError(f"say on or off, not {value!r}")
    return words[str(value).lower()]


def as_path(name: Any) -> str:
    """PyMOL leaves the quotes on an argument."""
    return cmd.exp_path(os.fspath(name).strip("'\"")) if name else ""
