"""The core's table of commands, as PyMOL's functions with their help and completion."""

import functools
import re
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pymol
from pymol import cmd, parsing

from phisical_core.errors import PhisicalError
from phisical_core.viewer import COMMANDS, Argument, Command, ValueType

from .arguments import bind, parse, signature_of
from .threads import in_window_thread

if TYPE_CHECKING:
    from .viewer import PymolViewer

_MAP_FILES = (".mtz", ".ccp4", ".map", ".mrc")
# ChimeraX needs no such command: its legend is part of the scene.
_PNG = Command(
    "png",
    f"{__package__}.figures:save_picture",
    "Save a picture with the legend",
    "Saves the picture that png would, with the legend of the colours in its emptiest corner. It needs matplotlib.",
    (
        Argument("path", ValueType.FILE_TO_WRITE, "the PNG file", pymol="filename", required=True),
        Argument("width", ValueType.WORD, "in pixels, or with the unit in or cm; by default the view's", 0),
        Argument("height", ValueType.WORD, "in pixels, in or cm; by default in the view's proportion", 0),
        Argument("dpi", ValueType.NUMBER, "dots per inch, which a size in in or cm needs", -1),
        Argument("ray", ValueType.SWITCH, "ray traces first", False),
    ),
    ("figure.png", "figure.png, 10cm, dpi=300, ray=1"),
)


@functools.cache
def viewer() -> "PymolViewer":
    """It loads NumPy and the core, so it waits for the first command."""
    from .viewer import PymolViewer

    return PymolViewer()


def register() -> None:
    first_time = "phisical_color" not in cmd.keyword
    for command in (*COMMANDS.values(), _PNG):
        function = _function(command)
        # PyMOL completes only the first four.
        cmd.extendaa(*[_completion(each) for each in command.arguments_in("pymol").values()][:4])(function)
        cmd.keyword[function.__name__][4] = parsing.NO_CHECK  # `bind` checks
        setattr(cmd, function.__name__, function)

    from pymol import plugins

    if first_time and plugins.HAVE_QT:
        from .menu import add_menu

        add_menu()


def _function(command: Command) -> Callable[..., Any]:
    """It runs in the GUI thread, where the panel and the timer live, and reports a mistake in one line."""

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            return in_window_thread(functools.partial(_run, command, bind(command, args, kwargs)))
        except PhisicalError as error:
            raise pymol.CmdException(str(error), "PhiSiCal") from None

    function.__name__ = function.__qualname__ = f"phisical_{command.name}"
    function.__doc__, function.__signature__ = _help(command), signature_of(command)  # type: ignore[attr-defined]
    return function


def _run(command: Command, given: dict[str, Any]) -> Any:
    with viewer().batch():
        viewer().stop_hurrying()
        return command.run(viewer().inspector, parse(command, given, viewer().targets))


def _help(command: Command) -> str:
    name, arguments = f"phisical_{command.name}", command.arguments_in("pymol")
    required = [each for each, argument in arguments.items() if argument.required]
    optional = [f"[{',' * bool(place)} {each}" for place, each in enumerate(arguments) if each not in required]
    sections = {
        "DESCRIPTION": command.help.split("\n\n"),
        "USAGE": [" ".join([name, ", ".join(required), *optional, "]" * len(optional)])],
        "ARGUMENTS": [f"{each} = {argument.help}" for each, argument in arguments.items()],
        "EXAMPLES": [f"{name} {example}" for example in command.pymol_examples],
        "SEE ALSO": [", ".join(f"`{other}`" for other in COMMANDS if other != command.name)],
    }
    blocks = [block for title, texts in sections.items() if texts for block in (title, *map(_paragraph, texts))]
    return "\n" + "\n\n".join(blocks) + "\n"


def _paragraph(text: str) -> str:
    text = re.sub(r"`(\w+)`", r"phisical_\1", " ".join(text.split()))
    return textwrap.indent(textwrap.fill(text, 72), "    ")


def _completion(argument: Argument) -> list | None:
    """None leaves it to PyMOL, which completes the names of files."""
    if argument.type in (ValueType.SELECTION, ValueType.STRUCTURE):
        return cmd.auto_arg[0]["zoom"]
    words: Callable[[], Iterable[str]]
    if argument.type is ValueType.MAP:
        words = _maps_and_files
    elif argument.type is ValueType.SWITCH:
        words = ["on", "off"].copy
    elif argument.choices:
        words = argument.words
    else:
        return None
    return [lambda: cmd.Shortcut(list(words())), argument.pymol or argument.name, ""]


def _maps_and_files() -> list[str]:
    files = [path.name for path in Path().iterdir() if path.name.lower().endswith(_MAP_FILES)]
    return ["auto", "none", *cmd.get_names_of_type("object:map"), *files]
