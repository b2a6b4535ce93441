"""Showing the residue in focus in sticks, and giving the user's own display back.

As with colours, each residue keeps what it had in an attribute, by atom name. So a session that was saved during a
close-up can still be cleared.
"""

import json
from typing import Any

import numpy as np
from chimerax.atomic import Atom, MolecularSurface, Residue, Structure, all_structures

from phisical_core.palette import FOCUS_RADIUS, NEIGHBOUR_RADIUS

from . import camera
from .attributes import PREFIX

_OWN_DISPLAY = PREFIX + "own_display"


def show(structure: Any, atoms: Any, neighbours: Any, altloc: str) -> None:
    """`altloc` is the alternate location that `atoms` should show, or ""."""
    session, every = structure.session, atoms | neighbours
    for each in all_structures(session):
        _put_back(each)
    for owner in (Structure, Residue):
        owner.register_attr(session, _OWN_DISPLAY, "PhiSiCal")

    bonds = every.intra_bonds
    kept = {
        residue: {"ribbon": residue.ribbon_display, "atoms": {}, "bonds": {}, "altlocs": {}}
        for residue in every.unique_residues
    }
    for atom in every:
        kept[atom.residue]["atoms"][atom.name] = atom.display, atom.draw_mode
    for bond in bonds:
        kept[bond.atoms[0].residue]["bonds"][_name(bond)] = bond.display, bond.radius
    others = atoms[atoms.have_alt_loc(altloc) & (atoms.alt_locs != altloc)] if altloc else []
    for atom in others:
        kept[atom.residue]["altlocs"][atom.name] = atom.alt_loc
    for residue, own in kept.items():
        setattr(residue, _OWN_DISPLAY, json.dumps(own))
    # A clipped surface is capped, and the cap would cover the residue.
    surfaces = [each for each in structure.child_models() if isinstance(each, MolecularSurface) and each.display]
    lineage = _lineage(structure)
    whole = {"hidden": [not model.display for model in lineage], "surfaces": [each.id[-1] for each in surfaces]}
    setattr(structure, _OWN_DISPLAY, json.dumps(whole))

    for atom in others:
        atom.alt_loc = altloc
    for model in (*lineage, *surfaces):
        model.display = model in lineage
    every.unique_residues.ribbon_displays = False
    every.displays, every.draw_modes = True, Atom.STICK_STYLE
    every[every.elements.is_metal].draw_modes = Atom.BALL_STYLE
    bonds.displays, bonds.radii = True, NEIGHBOUR_RADIUS
    atoms.intra_bonds.radii = FOCUS_RADIUS


def end(session: Any, structure: Any) -> None:
    """If the close-up was of this structure, or of one that has gone."""
    if not structure.deleted:
        _put_back(structure)
    if camera.is_clipped_by_us(session) and not any(hasattr(each, _OWN_DISPLAY) for each in all_structures(session)):
        camera.put_back(session)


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
                if bond.radius in np.array([FOCUS_RADIUS, NEIGHBOUR_RADIUS], np.float32):
                    bond.radius = radius


def _take(owner: Any) -> dict | None:
    text = vars(owner).pop(_OWN_DISPLAY, None)
    return json.loads(text) if text else None


def _name(bond: Any) -> str:
    return " ".join(atom.name for atom in bond.atoms)


def _lineage(model: Any) -> list:
    """A model and the groups that it is in, short of the scene's root."""
    return [model, *_lineage(model.parent)] if model is not None and model.id else []
