"""The questions behind the Save button."""

import os
from typing import Any

from ..files import is_same_file, suffix_of
from ..viewer import Inspector, find_source
from .qt import QtWidgets

_FILTERS = {"pdb": "PDB (*.pdb *.ent *.pdb.gz)", "cif": "mmCIF (*.cif *.mmcif *.cif.gz)"}
_MENDED = "_mended"


def ask_where_to_save(parent: Any, inspector: Inspector) -> dict[str, Any]:
    """The options of the command `save`; none if the user cancels."""
    with inspector.viewer.batch():
        source = find_source(inspector)
    options: dict[str, Any] = {}
    if not source:
        source = options["like"] = _ask_for_source(parent)
    if not source or not (path := _ask_for_output(parent, source)):
        return {}
    # The dialog has asked whether to replace it.
    return {"path": path, **options} | ({"overwrite": True} if os.path.exists(path) else {})


def _ask_for_source(parent: Any) -> str:
    kinds = "Models (*.pdb *.ent *.cif *.mmcif *.gz);;All files (*)"
    return _answer(QtWidgets.QFileDialog(parent, "Which file did this model come from?", "", kinds))


def _ask_for_output(parent: Any, source: str) -> str:
    """It proposes a new name beside the source, in the source's format."""
    form = "cif" if suffix_of(source).endswith("cif") else "pdb"
    stem = os.path.splitext(os.path.abspath(source).removesuffix(".gz"))[0].removesuffix(_MENDED)
    proposal = f"{stem}{_MENDED}.{form}"
    if is_same_file(proposal, source):
        proposal = f"{stem}{_MENDED}_2.{form}"
    dialog = QtWidgets.QFileDialog(parent, "Save the model", proposal, ";;".join(_FILTERS.values()))
    dialog.setAcceptMode(QtWidgets.QFileDialog.AcceptMode.AcceptSave)
    dialog.selectNameFilter(_FILTERS[form])
    dialog.setDefaultSuffix(form)
    forms = {text: each for each, text in _FILTERS.items()}
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(forms[chosen]))
    return _answer(dialog)


def _answer(dialog: Any) -> str:
    path = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return path
