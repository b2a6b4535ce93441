"""Our attributes, and the selectors that read them. ChimeraX itself saves both in sessions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from chimerax.atomic import Residue, Residues, Structure
from chimerax.core import commands

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from phisical_core.result import FullResult

PREFIX = "phisical_"
OWN_COLORS = PREFIX + "own_colors"
OWN_DISPLAY = PREFIX + "own_display"  # during a close-up
MARKED_ATOMS = PREFIX + "marker_atoms"
# Keys in the session's metadata, which ChimeraX saves with or without the bundle, and drops with `close session`.
MARKS, MAP = PREFIX + "marks", PREFIX + "map"
_NOTE = PREFIX + "style"


def set_attributes(session: Any, residues: Iterable[Any], result: "FullResult", rows: "NDArray") -> None:
    from phisical_core.result import FIELDS

    fields = {PREFIX + name: field for name, field in FIELDS.items() if field.attribute}
    for name, field in fields.items():
        Residue.register_attr(session, name, "PhiSiCal", attr_type=field.type, can_return_none=True)
    columns = result.columns((field.name for field in fields.values()), rows)
    for residue, values in zip(residues, zip(*columns.values(), strict=True), strict=True):
        residue.__dict__.update(zip(fields, values, strict=True))


def remove_attributes(structure: Any) -> None:
    vars(structure).pop(MARKED_ATOMS, None)
    for residue in filter(None, structure.residues.instances(instantiate=False)):
        for name in [name for name in vars(residue) if name.startswith(PREFIX)]:
            delattr(residue, name)


def has_own_colors(structure: Any) -> bool:
    return any(hasattr(residue, OWN_COLORS) for residue in structure.residues.instances(instantiate=False))


def set_note(structure: Any, note: str | None) -> None:
    Structure.register_attr(structure.session, _NOTE, "PhiSiCal")
    if note is None:
        vars(structure).pop(_NOTE, None)
    else:
        setattr(structure, _NOTE, note)


def get_note(structure: Any) -> str | None:
    return getattr(structure, _NOTE, None)


def register_selector(name: str, synopsis: str, logger: Any) -> None:
    word = name.removeprefix(PREFIX)
    attribute, wanted = (name, True) if word in ("borderline", "mistake") else (PREFIX + "category", word)

    def passes(residue: Any) -> bool:
        value = getattr(residue, attribute, None)
        return bool(value) if wanted is True else value == wanted

    def select(session: Any, models: Any, results: Any) -> None:
        for structure in (model for model in models if isinstance(model, Structure)):
            known = structure.residues.instances(instantiate=False)
            if chosen := list(filter(passes, known)):
                results.add_atoms(Residues(chosen).atoms, bonds=True)
                results.add_model(structure)

    commands.register_selector(name, select, logger, desc=synopsis)
