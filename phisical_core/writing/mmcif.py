"""An mmCIF file with its changed atoms written in. Every other value stays where it is, as it is spelled."""

import re
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..reading import ATOMIC_NUMBERS, ELEMENTS, as_numbers
from ..structure import NAME, number_runs
from .changes import FIELDS, LABELS, Changes, Placing, is_polymer, record_name, reference_to
from .cif_tables import Document, Table
from .mmcif_header import Block, follow_in_header
from .pairing import Columns

# The columns of `_atom_site` that hold each label. It is read from the first that there is, as gemmi does.
_TAGS = {
    "name": ("auth_atom_id", "label_atom_id"),
    "residue": ("auth_comp_id", "label_comp_id"),
    "altloc": ("label_alt_id",),
    "chain": ("auth_asym_id", "label_asym_id"),
    "number": ("auth_seq_id", "label_seq_id"),
    "icode": ("pdbx_pdb_ins_code",),
    "element": ("type_symbol",),
    "occupancy": ("occupancy",),
    "b_factor": ("b_iso_or_equiv",),
}
_MOST_DIGITS = 9  # that `as_numbers` holds
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_AXES = ("cartn_x", "cartn_y", "cartn_z")


class MmcifFile:
    """The atoms of all blocks, each block's models after those of the one before."""

    def __init__(self, data: bytes) -> None:
        self._document = Document(data)
        self._blocks: list[Block] = []
        parts: list[Columns] = []
        for tables in self._document.blocks:
            if "atom_site" in tables and _AXES[0] in (table := tables["atom_site"]).tags and len(table):
                first_atom, first_model = (
                    sum(len(each["name"]) for each in parts),
                    parts[-1]["model"].max() if parts else 0,
                )
                numbers = _text(table, "pdbx_pdb_model_num")
                model = number_runs(numbers) + first_model + 1
                firsts = np.unique(model, return_index=True)[1]
                models = dict(zip(model[firsts].tolist(), numbers[firsts].tolist(), strict=True))
                self._blocks.append(Block(self._document, tables, range(first_atom, first_atom + len(table)), models))
                parts.append(_read(table) | {"model": model})
        if not parts:
            raise ValueError("no atoms found")
        self.columns = {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}

    def rewritten(self, changes: Changes) -> tuple[bytes, list[str]]:
        """The new file, and no notes: its sequences are numbered, so they can always follow."""
        additions = list(changes.additions())
        for block in self._blocks:
            own = slice(block.atoms.start, block.atoms.stop)
            table = block.tables["atom_site"]
            for row in np.flatnonzero(changes.any_of(*FIELDS)[own]).tolist():
                _edit(table, row, changes, block.atoms[row])
            table.dropped.update(np.flatnonzero(~changes.kept[own]).tolist())
            stale = changes.stale_anisotropy[own] | _exchange_anisotropy(block, changes.opposite[own] - own.start)
            _follow_anisotropy(block, stale, changes.any_of(*LABELS, "element")[own])
            added = _add_atoms(block, changes, [each for each in additions if each[1].anchor in block.atoms])
            follow_in_header(block, changes, added)
        return self._document.joined(), []


def _read(table: Table) -> Columns:
    symbols, inverse = np.unique(_text(table, *_TAGS["element"]), return_inverse=True)
    return {
        **{name: _text(table, *_TAGS[name]) for name in ("chain", "icode", "altloc")},
        **{name: _bytes(table, *_TAGS[name]).astype(NAME) for name in ("name", "residue")},
        "segment": np.zeros(len(table), "U1"),
        "number": np.nan_to_num(_numbers(table, *_TAGS["number"])).astype(np.int64),
        "xyz": np.stack([_numbers(table, tag) for tag in _AXES], axis=1).astype(np.float32),
        "element": np.array([ATOMIC_NUMBERS.get(each.upper(), 0) for each in symbols.tolist()], np.uint8)[inverse],
        "occupancy": np.nan_to_num(_numbers(table, *_TAGS["occupancy"]), nan=1).astype(np.float32),
        "b_factor": _numbers(table, *_TAGS["b_factor"]).astype(np.float32),
    }


def _bytes(table: Table, *tags: str) -> NDArray:
    return np.zeros(len(table), "S1") if (column := table.column(*tags)) is None else column


def _text(table: Table, *tags: str) -> NDArray:
    column = _bytes(table, *tags)
    return column.view(np.uint8).astype(np.uint32).view(f"U{column.itemsize}")


def _numbers(table: Table, *tags: str) -> NDArray:
    """NaN for a null. An uncertainty in brackets, or an insertion code on a number, is left off."""
    column = _bytes(table, *tags)
    letters = column.view(np.uint8).reshape(len(column), -1).T
    numbers = as_numbers(np.maximum(letters[:_MOST_DIGITS], ord(" "), order="C"))[0]
    odd = np.flatnonzero(np.isnan(numbers) & (letters[0] > 0) | letters[_MOST_DIGITS:].any(0))
    numbers[odd] = [float(found[0]) if (found := _NUMBER.match(each)) else np.nan for each in column[odd].tolist()]
    return numbers


def _values(table: Table, columns: Columns, atom: int, fields: set[str]) -> dict[str, str]:
    """By tag."""
    values = {}
    if "xyz" in fields:
        xyz = columns["xyz"][atom].tolist()
        values = {tag: f"{value:.3f}" if np.isfinite(value) else "" for tag, value in zip(_AXES, xyz, strict=True)}
    for field in fields & _TAGS.keys():
        value = columns[field].item(atom)
        if isinstance(value, float):
            value = "" if np.isnan(value) else f"{value:.2f}"
        text = ELEMENTS[value % len(ELEMENTS)] if field == "element" else value
        tags = [tag for tag in _TAGS[field] if tag in table.tags]
        if not tags and text and field in LABELS:
            raise PhisicalError(f"the source's table of atoms has no column {_TAGS[field][0]} to hold {text!r}")
        # The label's own chain and number tie an atom to its entity, and are not the author's to change.
        for tag in tags[:1] if field in ("chain", "number") else tags:
            values[tag] = text.decode() if isinstance(text, bytes) else str(text)
    return values


def _edit(table: Table, row: int, changes: Changes, atom: int) -> None:
    fields = {name for name in FIELDS if changes.differs[name][atom]}
    for tag, value in _values(table, changes.new, atom, fields).items():
        table.set(row, tag, value)
    is_mutated = "residue" in fields and is_polymer(changes.old["residue"][atom].decode())
    if is_mutated and record_name(changes.new["residue"][atom].decode()) == "ATOM":
        table.set(row, "group_pdb", "ATOM")


def _exchange_anisotropy(block: Block, opposite: NDArray) -> NDArray:
    """Each exchanged atom gets the values of its opposite. Returns a mask of the atoms for which that has none."""
    atoms, table = block.tables["atom_site"], block.tables.get("atom_site_anisotrop")
    own, alone = np.flatnonzero(opposite != np.arange(len(opposite))).tolist(), np.zeros(len(opposite), bool)
    holders = [(atoms, dict(zip(own, own, strict=True)))]
    if own and table is not None:
        listed, ids = {each: row for row, each in enumerate(_bytes(table, "id").tolist())}, _bytes(atoms, "id")
        holders.append((table, {atom: listed[ids[atom]] for atom in own if ids[atom] in listed}))
    for holder, rows in holders:
        records = {atom: holder.record(row) for atom, row in rows.items()}
        for atom, row in rows.items():
            alone[atom] |= opposite[atom] not in rows
            for tag, value in records.get(opposite[atom], {}).items():
                if "[" in tag:  # such as U[1][2]
                    holder.set(row, tag, value)
    return alone


def _follow_anisotropy(block: Block, stale: NDArray, relabelled: NDArray) -> None:
    atoms, table = block.tables["atom_site"], block.tables.get("atom_site_anisotrop")
    for tag in [tag for tag in atoms.tags if tag.startswith("aniso_")]:
        for row in np.flatnonzero(stale).tolist():
            atoms.set(row, tag, "")
    if table is None or not (stale.any() or relabelled.any()):
        return
    ids, own = _bytes(atoms, "id"), _bytes(table, "id")
    table.dropped.update(np.flatnonzero(np.isin(own, ids[stale])).tolist())
    rows = dict(zip(ids[relabelled].tolist(), np.flatnonzero(relabelled).tolist(), strict=True))
    shared = {tag: name for tag in table.tags for name in (tag, tag.removeprefix("pdbx_")) if name in atoms.tags}
    for row in np.flatnonzero(np.isin(own, ids[relabelled & ~stale])).tolist():
        for tag, name in shared.items():
            table.set(row, tag, atoms.get(rows[own[row]], name))


def _add_atoms(block: Block, changes: Changes, additions: list[tuple[int, Placing]]) -> dict[int, dict[str, str]]:
    """They are numbered on from the highest id, so that no other row changes. Returns the row of each."""
    table, rows = block.tables["atom_site"], {}
    if not additions:
        return {}
    serials = count(int(np.nan_to_num(_numbers(table, "id")).max()) + 1)
    molecules: dict[tuple, dict[str, str]] = {}
    for atom, (anchor, ahead, joins) in additions:
        like, own = anchor - block.atoms.start, reference_to(changes.added, atom)
        if (key := own[:4]) not in molecules:
            molecules[key] = _labels(block, changes, atom, anchor, joins, molecules)
        values = molecules[key] | _values(table, changes.added, atom, set(FIELDS))
        rows[atom] = values | {"id": str(next(serials)), "pdbx_pdb_model_num": table.get(like, "pdbx_pdb_model_num")}
        table.insert(like - ahead, rows[atom])
    return rows


def _labels(
    block: Block, changes: Changes, atom: int, anchor: int, joins: str, earlier: dict[tuple, dict[str, str]]
) -> dict[str, str]:
    """What ties an added atom to an entity and to a copy of it."""
    table, own = block.tables["atom_site"], reference_to(changes.added, atom)
    like, beside = anchor - block.atoms.start, reference_to(changes.new, anchor)
    values = {tag: table.get(like, tag) for tag in ("group_pdb", "label_asym_id", "label_entity_id", "label_seq_id")}
    if joins == "residue":
        return values
    values["group_pdb"] = record_name(own.residue)
    if joins:
        place = values["label_seq_id"]
        return values | {"label_seq_id": str(int(place) + own.number - beside.number) if place.isdigit() else ""}
    if own.residue == beside.residue == "HOH" and own.chain == beside.chain:
        return values
    values["label_seq_id"] = str(own.number) if is_polymer(own.residue) else ""
    for (chain, _, _, residue), labels in earlier.items():
        is_alike = residue == own.residue == "HOH" or (is_polymer(residue) and is_polymer(own.residue))
        if chain == own.chain and is_alike:
            return values | {tag: labels[tag] for tag in ("label_asym_id", "label_entity_id")}
    return values | block.new_molecule(own.residue)
