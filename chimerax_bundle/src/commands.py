"""The core's table of commands, as ChimeraX's `phisical` commands; and the toolbar's buttons, which run them."""

from inspect import Parameter, Signature
from typing import Any

from chimerax.atomic import AtomsArg, selected_atoms
from chimerax.core.commands import (
    BoolArg,
    CmdDesc,
    EmptyArg,
    EnumOf,
    FloatArg,
    ModelsArg,
    OpenFileNameArg,
    OpenFolderNameArg,
    Or,
    PositiveIntArg,
    SaveFileNameArg,
    StringArg,
    register,
    run,
)

from phisical_core.errors import PhisicalError
from phisical_core.palette import MODES
from phisical_core.viewer import AUTO, COMMANDS, NONE, Argument, ValueType

from .undo import user_errors
from .viewer import ChimeraxViewer, viewer_of


class _StructureArg(ModelsArg):
    """One word of a spec: ChimeraX would read "#1 #2" as one, and forget their order."""

    name = "a structure"

    @classmethod
    def parse(cls, text: str, session: Any) -> tuple[list, str, str]:
        word, _, _ = text.partition(" ")
        models, used, rest = ModelsArg.parse(word, session)
        return models, used, rest + text[len(word) :]


_ANNOTATIONS = {
    ValueType.SELECTION: Or(AtomsArg, EmptyArg),
    ValueType.STRUCTURE: _StructureArg,
    ValueType.MAP: Or(EnumOf((AUTO, NONE)), ModelsArg, EmptyArg),
    **dict.fromkeys((ValueType.WORD, ValueType.TERMS, ValueType.COLUMNS, ValueType.TEXT), StringArg),
    ValueType.SWITCH: BoolArg,
    ValueType.COUNT: PositiveIntArg,
    ValueType.LINE: Or(PositiveIntArg, EnumOf(("now",))),
    ValueType.NUMBER: FloatArg,
    ValueType.LEVEL: Or(FloatArg, EnumOf((AUTO,))),
    ValueType.FILE_TO_READ: OpenFileNameArg,
    ValueType.FILE_TO_WRITE: SaveFileNameArg,
    ValueType.FOLDER: OpenFolderNameArg,
}


def register_command(name: str, logger: Any) -> None:
    command = COMMANDS[name.split()[1]]
    arguments = command.arguments_in("chimerax")
    groups: dict[str, list] = {"required": [], "optional": [], "keyword": []}
    for own_name, argument in arguments.items():
        annotation = EnumOf(argument.words()) if argument.type is ValueType.CHOICE else _ANNOTATIONS[argument.type]
        # A spec that may be left out is "required, or empty": it then cannot be given by name.
        required = argument.required or argument.type in (ValueType.SELECTION, ValueType.MAP)
        groups["required" if required else "optional" if argument.positional else "keyword"].append(
            (own_name, annotation)
        )

    def function(session: Any, **options: Any) -> Any:
        viewer = viewer_of(session)
        given = [(arguments[own_name], value) for own_name, value in options.items() if value is not None]
        with user_errors():
            return command.run(viewer.inspector, {each.name: _parsed(viewer, each, value) for each, value in given})

    # ChimeraX checks the description against the signature.
    parameters = [Parameter(each, Parameter.POSITIONAL_OR_KEYWORD, default=None) for each in arguments]
    session = Parameter("session", Parameter.POSITIONAL_OR_KEYWORD)
    function.__signature__ = Signature([session, *parameters])  # type: ignore[attr-defined]
    register(name, CmdDesc(**groups, synopsis=command.synopsis), function, logger=logger)


def _parsed(viewer: ChimeraxViewer, argument: Argument, value: Any) -> Any:
    """From ChimeraX's own atoms and models to the core's."""
    if argument.type is ValueType.SELECTION:
        if not len(value):
            raise PhisicalError("no atoms are specified")
        return viewer.targets(value)
    if argument.type is ValueType.STRUCTURE:
        if not (targets := [each for each in viewer.everything() if each.molecule.key in value]):
            raise PhisicalError(f"the model for {argument.name} is not an open structure")
        return targets
    if argument.type is ValueType.MAP and not isinstance(value, str):
        if len(maps := [each for each in viewer.maps() if each.key in value]) != 1:
            raise PhisicalError(f"name one open map, not {len(maps)}")
        return maps[0]
    return value


def press_button(session: Any, name: str) -> None:
    """Each runs a command, which the log shows. Colouring, clearing and mending keep to any selected structures."""
    chosen = "".join(f"#{structure.id_string}" for structure in selected_atoms(session).unique_structures)
    workspace = viewer_of(session).workspace
    words = {
        **{mode: ["color", chosen, f"mode {mode}"] for mode in MODES},
        "category": ["color", chosen],
        "clear": ["clear", chosen],
        "mend": ["mend", chosen],
        "live": ["live", "off" if workspace.live else "on"],
        "mesh": ["mesh", "off" if workspace.context.maps.mesh else "on"],
    }
    run(session, " ".join(filter(None, ["phisical", *words.get(name, [name])])))
