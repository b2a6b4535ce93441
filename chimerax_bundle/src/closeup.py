"""Showing the residue in focus in sticks, and giving the user's own display back.

As with colours, each residue keeps what it had in an attribute, by atom name. So a session that was saved during a
close-up can still be cleared.
"""

import json
from typing import Any

import numpy as np
from chimerax.atomic import Atom, MolecularSurface, Residue, Structure, all_structures

from phisical_core.palette import FOCUS_RADIUS, HAIR_RADIUS, NEIGHBOUR_RADIUS

from . import camera
from .attributes import OWN_DISPLAY, PREFIX
from .reading import is_submodel

_SET_ASIDE = PREFIX + "set_aside"  # on each member of an ensemble that is hidden for the close-up of another


def show(structure: Any, atoms: Any, neighbours: Any, in_front: Any, hidden: Any, altloc: str, note: str) -> None:
    """`altloc` is the alternate location that `atoms` should show, or ""."""
    session, every = structure.session, atoms | neighbours
    for each in all_structures(session):
        _put_back(each)
    _show_alone(session, structure)
    for owner in (Structure, Residue):
        owner.register_attr(session, OWN_DISPLAY, "PhiSiCal")

    # An atom is as thick as its thickest bond, even if that is not shown.
    bonds = every.bonds.unique()
    kept = {
        residue: {"ribbon": residue.ribbon_display, "atoms": {}, "bonds": {}, "altlocs": {}}
        for residue in (every | hidden | bonds.atoms[0]).unique_residues
    }
    for atom in hidden[hidden.displays]:
        kept[atom.residue].setdefault("hidden", []).append(atom.name)
    for atom in every:
        kept[atom.residue]["atoms"][atom.name] = atom.display, atom.draw_mode
    for bond in bonds:
        kept[bond.atoms[0].residue]["bonds"][_name(bond)] = bond.display, bond.radius
    others = atoms[atoms.have_alt_loc(altloc) & (atoms.alt_locs != altloc)] if altloc else []
    for atom in others:
        kept[atom.residue]["altlocs"][atom.name] = atom.alt_loc
    for residue, own in kept.items():
        setattr(residue, OWN_DISPLAY, json.dumps(own))
    # A clipped surface is capped, and the cap would cover the residue.
    surfaces = [each for each in structure.child_models() if isinstance(each, MolecularSurface) and each.display]
    lineage = _lineage(structure)
    whole = {"hidden": [not model.display for model in lineage], "surfaces": [each.id[-1] for each in surfaces]}
    setattr(structure, OWN_DISPLAY, json.dumps(whole | {"note": note}))

    for atom in others:
        atom.alt_loc = altloc
    for model in (*lineage, *surfaces):
        model.display = model in lineage
    (every | hidden).unique_residues.ribbon_displays = hidden.displays = False
    every.displays, every.draw_modes = True, Atom.STICK_STYLE
    every[every.elements.is_metal].draw_modes = Atom.BALL_STYLE
    every.intra_bonds.displays, bonds.radii = True, NEIGHBOUR_RADIUS
    in_front.bonds.radii = HAIR_RADIUS
    atoms.intra_bonds.radii = FOCUS_RADIUS


def end(session: Any, structure: Any) -> None:
    """If the close-up was of this structure, or of one that has gone."""
    if not structure.deleted:
        _put_back(structure)
    if not any(hasattr(each, OWN_DISPLAY) for each in all_structures(session)):
        _show_alone(session, None)
        if camera.is_clipped_by_us(session):
            camera.put_back(session)


def recall(session: Any) -> tuple[Any, str] | None:
    """The structure in focus, and the note."""
    notes = ((each, json.loads(getattr(each, OWN_DISPLAY, "{}")).get("note")) for each in all_structures(session))
    return next((each for each in notes if each[1]), None)


def has_hidden(structure: Any) -> bool:
    return hasattr(structure, _SET_ASIDE) and structure.parents_displayed


def _show_alone(session: Any, structure: Any) -> None:
    """Hide the other members of its ensemble, if it has any, and show all that we have hidden for another."""
    group = structure.parent if structure is not None and is_submodel(structure) else None
    for each in all_structures(session):
        if each.parent is not group or each is structure:
            each.display |= vars(each).pop(_SET_ASIDE, False)
        elif each.display and is_submodel(each):
            Structure.register_attr(session, _SET_ASIDE, "PhiSiCal")
            setattr(each, _SET_ASIDE, True)
            each.display = False


def _put_back(structure: Any) -> None:
    if (whole := _take(structure)) is None:
        return
    for model, hidden in zip(_lineage(structure), whole["hidden"], strict=False):
        model.display &= not hidden
    for model in structure.child_models():
        if isinstance(model, MolecularSurface) and model.id and model.id[-1] in whole["surfaces"]:
            model.display = True
    for residue in filter(None, structure.residues.instances(instantiate=False)):
        if own := _take(residue):
            _put_back_residue(residue, own)


def _put_back_residue(residue: Any, own: dict) -> None:
    """What the user has changed since is left as it is."""
    residue.ribbon_display |= own["ribbon"]
    for atom in residue.atoms:
        atom.display |= atom.name in own.get("hidden", ())
        if atom.name in own["atoms"]:
            display, style = own["atoms"][atom.name]
            atom.display &= display
            if atom.draw_mode == (Atom.BALL_STYLE if atom.element.is_metal else Atom.STICK_STYLE):
                atom.draw_mode = style
        if (altloc := own["altlocs"].get(atom.name)) and atom.has_alt_loc(altloc):
            atom.alt_loc = altloc
        for bond in atom.bonds:
            if bond.atoms[0] is atom and _name(bond) in own["bonds"]:
                display, radius = own["bonds"][_name(bond)]
                bond.display &= display
                if bond.radius in np.array([FOCUS_RADIUS, NEIGHBOUR_RADIUS, HAIR_RADIUS], np.float32):
                    bond.radius = radius


def _take(owner: Any) -> dict | None:
    text = vars(owner).pop(OWN_DISPLAY, None)
    return json.loads(text) if text else None


def _name(bond: Any) -> str:
    return " ".join(atom.name for atom in bond.atoms)


def _lineage(model: Any) -> list:
    """A model and the groups that it is in, short of the scene's root."""
    return [model, *_lineage(model.parent)] if model is not None and model.id else []
