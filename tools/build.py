"""Build the PyMOL plugin zip or the ChimeraX bundle wheel, with the core and the models inside.

Usage: build.py plugin|bundle|bundle-source [FOLDER]    (default: dist; `bundle` needs the Python that has ChimeraX)
"""

import contextlib
import html
import json
import logging
import re
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from phisical_core import __version__  # noqa: E402
from phisical_core.viewer import COMMANDS, Argument, Command, ValueType  # noqa: E402

# The command line and fitting need libraries that the viewers lack.
_LEFT_OUT = shutil.ignore_patterns("__pycache__", ".*", "cli", "fitting", "learning", "__main__.py")


def stage(adapter: Path, package: Path) -> None:
    """Copy an adapter, put the core inside it, and point its imports there."""
    shutil.copytree(adapter, package, ignore=_LEFT_OUT)
    for module in package.glob("*.py"):
        source = re.sub(r"^(\s*from )phisical_core\b", r"\1.phisical_core", module.read_text("utf-8"), flags=re.M)
        module.write_text(source, "utf-8")
    shutil.copytree(ROOT / "phisical_core", package / "phisical_core", ignore=_LEFT_OUT)
    shutil.copytree(ROOT / "models", package / "phisical_core" / "models", ignore=_LEFT_OUT)
    shutil.copy(ROOT / "LICENSE", package)


def plugin(scratch: Path, output: Path) -> Path:
    stage(ROOT / "pymol_plugin", scratch / "phisical")
    # The Plugin Manager reads the comments at the top of this file.
    init = scratch / "phisical" / "__init__.py"
    init.write_text(f"# Version: {__version__}\n# License: MIT\n{init.read_text('utf-8')}", "utf-8")
    return Path(shutil.make_archive(str(output / f"phisical-pymol-{__version__}"), "zip", scratch, "phisical"))


def bundle_source(_: Path, output: Path) -> Path:
    """A folder that ChimeraX's own builder takes, as in its `devel install`."""
    project = output / "bundle-source"
    shutil.rmtree(project, ignore_errors=True)
    stage(ROOT / "chimerax_bundle" / "src", project / "src")
    metadata = (ROOT / "chimerax_bundle" / "bundle.toml").read_text("utf-8")
    commands = "".join(map(_command_metadata, COMMANDS.values()))
    (project / "pyproject.toml").write_text(metadata.replace("@VERSION@", __version__) + commands, "utf-8")
    page = project / "src" / "docs" / "user" / "commands" / "phisical.html"
    page.write_text(page.read_text("utf-8").replace("@COMMANDS@", "".join(map(_help, COMMANDS.values()))), "utf-8")
    return project


def _command_metadata(command: Command) -> str:
    heading = f'[chimerax.command."phisical {command.name}"]'
    return f'\n{heading}\ncategory = "Structure Analysis"\ndescription = {json.dumps(command.synopsis)}\n'


def _help(command: Command) -> str:
    """Its part of ChimeraX's help page."""
    name, arguments = f"phisical {command.name}", command.arguments_in("chimerax")
    forms = {argument: _form(own_name, argument) for own_name, argument in arguments.items()}
    usage = " ".join(form if argument.required else f"[&nbsp;{form}&nbsp;]" for argument, form in forms.items())
    items = "".join(f"<li>{form}: {_linked(argument.help)}.</li>\n" for argument, form in forms.items())
    examples = "<br>".join(f"<b>{name} {html.escape(example)}</b>" for example in command.chimerax_examples)
    return "".join(
        [
            f'\n<h4 id="{command.name}"><b>{name}</b> {usage}</h4>\n',
            *(f"<p>{_linked(paragraph)}</p>\n" for paragraph in command.help.split("\n\n")),
            f"<ul>\n{items}</ul>\n" * bool(items),
            f"<blockquote>{examples}</blockquote>\n" * bool(examples),
        ]
    )


def _form(name: str, argument: Argument) -> str:
    """As it is typed: ChimeraX spells `save_file` as `saveFile`."""
    specs = {ValueType.SELECTION: "atom-spec", ValueType.MAP: "map-spec"}
    if argument.type in specs or argument.required or (argument.positional and not argument.choices):
        return f"<i>{specs.get(argument.type, name)}</i>"
    value = {ValueType.SWITCH: "true | false", ValueType.COUNT: "N", ValueType.LEVEL: "number | auto"}.get(
        argument.type
    )
    keyword = re.sub(r"_(\w)", lambda match: match[1].upper(), name)
    return f"<b>{keyword}</b>&nbsp;<i>{value or argument.type.name.split('_')[0].lower()}</i>"


def _linked(text: str) -> str:
    return re.sub(r"`(\w+)`", r'<a href="#\1">phisical \1</a>', html.escape(" ".join(text.split())))


def bundle(scratch: Path, output: Path) -> Path:
    from tools.chimerax_wheel import make_importable

    make_importable(scratch / "home")
    from chimerax.bundle_builder.bundle_builder_toml import Bundle

    project = bundle_source(scratch, scratch)
    with contextlib.chdir(project):
        Bundle.from_path(logging.getLogger(), ".").build_wheel()
    (wheel,) = (project / "dist").glob("*.whl")
    return Path(shutil.copy(wheel, output))


TARGETS = {"plugin": plugin, "bundle": bundle, "bundle-source": bundle_source}


def main(kind: str, folder: str = "dist") -> None:
    output = Path(folder).resolve()
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        print(TARGETS[kind](Path(scratch), output))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    main(*sys.argv[1:3])
