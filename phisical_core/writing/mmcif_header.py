"""The categories of an mmCIF file that name residues and atoms, made to follow them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, permutations, product
from string import ascii_uppercase

from ..aliases import WATERS, identify
from ..chemistry import AMINO_ACIDS, LETTERS
from .changes import Changes, Reference, is_polymer, reference_to
from .cif_tables import Document, Table

# Tags such as ptnr1_auth_seq_id and pdbx_ptnr1_PDB_ins_code: what is left, "ptnr1", tells whose label each is.
_LABEL_TAG = re.compile(r"(?:pdbx_)?(.*?)(?:(auth|label|pdb)_)?(asym_id|seq_id|comp_id|atom_id|alt_id|ins_code)(.*)")
_WHOLE_NUMBER = re.compile(r"-?\d+")
_CIS = "struct_mon_prot_cis"
_CIS_COLUMNS = (
    *("label_comp_id", "label_seq_id", "label_asym_id", "label_alt_id"),
    *("pdbx_PDB_ins_code", "auth_comp_id", "auth_seq_id", "auth_asym_id"),
)
_LETTERS = dict(zip(AMINO_ACIDS, LETTERS, strict=True))

Slot = dict[str, str]  # the tags under which a row names one residue or atom, by "auth_seq_id" and the like


@dataclass(frozen=True, eq=False)
class Block:
    document: Document
    tables: dict[str, Table]
    atoms: range  # among those of the whole file
    models: dict[int, str]  # the file's own number for each

    def new_molecule(self, residue: str) -> dict[str, str]:
        """A `label_asym_id` that is not in use, and an entity for it."""
        atoms = self.tables["atom_site"]
        names = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
        self._asyms.add(asym := next(name for name in names if name not in self._asyms))
        if is_polymer(residue) or residue not in self._entities:
            self._entities[residue] = entity = self.new_entity()
            kind = "polymer" if is_polymer(residue) else "water" if residue in WATERS else "non-polymer"
            self._append("entity", {"id": entity, "type": kind})
            if kind != "polymer":
                self._append("pdbx_entity_nonpoly", {"entity_id": entity, "comp_id": residue})
        entity = self._entities[residue] if "label_entity_id" in atoms.tags else ""
        self._append("struct_asym", {"id": asym, "entity_id": entity})
        return {"label_asym_id": asym, "label_entity_id": entity}

    def new_entity(self) -> str:
        return str(next(self._entity_numbers))

    def _append(self, category: str, values: dict[str, str]) -> None:
        if (table := self.tables.get(category)) is not None:
            table.insert(len(table) - 1, values)

    def _words(self, category: str, tag: str) -> list[str]:
        column = self.tables[category].column(tag) if category in self.tables else None
        return [] if column is None else [each.decode("latin-1") for each in column.tolist()]

    @cached_property
    def _asyms(self) -> set[str]:
        return {*self._words("atom_site", "label_asym_id"), *self._words("struct_asym", "id")}

    @cached_property
    def _entities(self) -> dict[str, str]:
        residues, entities = (self._words("atom_site", tag) for tag in ("label_comp_id", "label_entity_id"))
        return dict(zip(residues, entities, strict=False))

    @cached_property
    def _entity_numbers(self) -> Iterator[int]:
        used = {*self._words("atom_site", "label_entity_id"), *self._words("entity", "id")}
        return count(max((int(each) for each in used if each.isdigit()), default=0) + 1)

    @cached_property
    def by_label(self) -> dict[tuple[str, str], int]:
        """An atom of each residue, by its `label_asym_id` and `label_seq_id`."""
        labels = zip(self._words("atom_site", "label_asym_id"), self._words("atom_site", "label_seq_id"), strict=False)
        return dict(zip(labels, self.atoms, strict=False))


def follow_in_header(block: Block, changes: Changes, added: dict[int, dict[str, str]]) -> None:
    """`added` has the row of each added atom."""
    if changes.exchanged.any() and "struct_conn" in block.tables:
        _follow_metals(block, changes, block.tables["struct_conn"])
    if changes.alters_atoms:
        for category, table in block.tables.items():
            if not category.startswith("atom_site") and (slots := _slots(table)):
                _follow_names(block, changes, category, slots)
            if category in ("entity_poly", "struct_ref_seq", "struct_ref_seq_dif"):
                _follow_chains(table, changes)
        _follow_schemes(block, changes)
        _mutate_sequences(block, changes)
    if changes.bent_sites:
        _follow_peptides(block, changes, added)


def _slots(table: Table) -> list[Slot]:
    slots: dict[str, Slot] = defaultdict(dict)
    for tag in table.tags:
        if found := _LABEL_TAG.fullmatch(tag):
            before, kind, field, after = found.groups()
            slots[before + after][field if field in ("alt_id", "ins_code") else f"{kind}_{field}"] = tag
    needed = ({"auth_asym_id", "auth_seq_id"}, {"label_asym_id", "label_seq_id"})
    return [slot for slot in slots.values() if any(each <= slot.keys() for each in needed)]


def _read(block: Block, changes: Changes, table: Table, row: int, slot: Slot) -> Reference | None:
    own = defaultdict(str, {field: table.get(row, tag) for field, tag in slot.items()})
    if _WHOLE_NUMBER.fullmatch(own["auth_seq_id"]) and "auth_asym_id" in slot:
        site = own["auth_asym_id"], int(own["auth_seq_id"]), own["ins_code"]
    elif (atom := block.by_label.get((own["label_asym_id"], own["label_seq_id"]))) is not None:
        site = reference_to(changes.old, atom).site
    else:
        return None
    residue, name = (own[f"auth_{field}"] or own[f"label_{field}"] for field in ("comp_id", "atom_id"))
    return Reference(*site, residue, name, own["alt_id"])


def _write(table: Table, row: int, slot: Slot, was: Reference, now: Reference) -> None:
    fields = ("auth_asym_id",), ("auth_seq_id",), ("ins_code",), ("auth_comp_id", "label_comp_id")
    for names, before, value in zip((*fields, ("auth_atom_id", "label_atom_id"), ("alt_id",)), was, now, strict=True):
        for name in names if value != before else ():
            table.set(row, slot.get(name), str(value))


def _follow_metals(block: Block, changes: Changes, table: Table) -> None:
    slots = _slots(table)
    for row in table.rows():
        named = [(slot, was) for slot in slots if (was := _read(block, changes, table, row, slot))]
        for (slot, was), (_, partner) in permutations(named, 2):
            _write(table, row, slot, was, changes.relinked(was, partner))


def _follow_names(block: Block, changes: Changes, category: str, slots: list[Slot]) -> None:
    """A row goes if any of what it names has gone. A helix, strand or TLS group that has lost an end is shortened."""
    table, atoms = block.tables[category], block.tables["atom_site"]
    for row in table.rows():
        named = [(slot, was) for slot in slots if (was := _read(block, changes, table, row, slot))]
        now = [changes.follow(was) for _, was in named]
        if None in now and any(tag.startswith("beg_") for tag in table.tags) and len(named) == 2:
            for end, atom in enumerate(changes.surviving_ends(named[0][1], named[1][1]) or ()):
                now[end] = Reference(*reference_to(changes.new, atom)[:4])
                table.set(row, named[end][0].get("label_seq_id"), atoms.get(atom - block.atoms.start, "label_seq_id"))
            if now[0] and now[1]:
                table.set(row, "pdbx_pdb_helix_length", str(now[1].number - now[0].number + 1))
        for (slot, was), each in zip(named, now, strict=True):
            if each is None or (category == "pdbx_struct_mod_residue" and each.residue != was.residue):
                table.dropped.add(row)
            else:
                _write(table, row, slot, was, each)


def _follow_schemes(block: Block, changes: Changes) -> None:
    """These tie the author's labels to the entities. A polymer's list also has the residues without atoms."""
    for category in ("pdbx_poly_seq_scheme", "pdbx_nonpoly_scheme", "pdbx_branch_scheme"):
        if (table := block.tables.get(category)) is None:
            continue
        chain_tag = "pdb_strand_id" if "pdb_strand_id" in table.tags else "pdb_asym_id"
        for row in table.rows():
            chain, number, icode, residue = (
                table.get(row, tag) for tag in (chain_tag, "pdb_seq_num", "pdb_ins_code", "mon_id")
            )
            if not _WHOLE_NUMBER.fullmatch(number):
                continue
            now = changes.follow(was := Reference(chain, int(number), icode, residue))
            if now is None and category == "pdbx_poly_seq_scheme":
                now = was._replace(chain=changes.chains.get(chain) or chain, number=was.number + changes.shifts[chain])
                for tag in ("auth_seq_num", "pdb_mon_id", "auth_mon_id"):
                    table.set(row, tag, "")
            if now is None:
                table.dropped.add(row)
            elif now != was:
                for tag, value in ((chain_tag, now.chain), ("pdb_seq_num", now.number), ("pdb_ins_code", now.icode)):
                    table.set(row, tag, str(value))
                for tag in ("mon_id", "pdb_mon_id", "auth_mon_id") if now.residue != residue else ():
                    table.set(row, tag, now.residue)


def _follow_chains(table: Table, changes: Changes) -> None:
    """In the categories that name whole chains, such as the references to sequence databases."""
    for row, tag in product(table.rows(), ("pdbx_strand_id", "pdbx_pdb_strand_id")):
        chains = table.get(row, tag)
        table.set(row, tag, ",".join(changes.chains.get(each) or each for each in chains.split(",")))
        for other in ("pdbx_auth_seq_align_beg", "pdbx_auth_seq_align_end", "pdbx_auth_seq_num"):
            if changes.shifts[chains] and _WHOLE_NUMBER.fullmatch(number := table.get(row, other)):
                table.set(row, other, str(int(number) + changes.shifts[chains]))


def _mutate_sequences(block: Block, changes: Changes) -> None:
    """Chains share an entity only as long as they share its sequence: those that differ now get one of their own."""
    atoms = block.tables["atom_site"]
    mutations: dict[str, dict[int, str]] = defaultdict(dict)
    for atom in (atom for atom in changes.mutations if atom in block.atoms):
        if (place := atoms.get(row := atom - block.atoms.start, "label_seq_id")).isdigit():
            mutations[atoms.get(row, "label_asym_id")][int(place)] = changes.new["residue"][atom].decode()
    if not mutations or "entity_poly_seq" not in block.tables:
        return
    variants: dict[str, dict[tuple, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for asym, atom in {asym: atom for (asym, _), atom in block.by_label.items()}.items():
        entity = atoms.get(atom - block.atoms.start, "label_entity_id")
        variants[entity][tuple(sorted(mutations[asym].items()))][asym] = changes.new["chain"].item(atom)
    for entity, groups in variants.items():
        if any(groups):
            first, *others = sorted(groups)
            for variant in others:
                _write_entity(block, entity, block.new_entity(), dict(variant), groups[variant])
            _write_entity(block, entity, entity, dict(first), groups[first])


def _write_entity(block: Block, old: str, new: str, residues: dict[int, str], chains: dict[str, str]) -> None:
    """Describe an entity: the `old` one with these residues, in these chains (by `label_asym_id`)."""
    for category, key in (("entity", "id"), ("entity_poly", "entity_id"), ("entity_poly_seq", "entity_id")):
        if (table := block.tables.get(category)) is None:
            continue
        for row in (row for row in table.rows() if table.get(row, key) == old):
            values = {key: new, "pdbx_number_of_molecules": str(len(chains))}
            values["pdbx_strand_id"] = ",".join(chains.values())
            if (number := table.get(row, "num")).isdigit() and int(number) in residues:
                values["mon_id"] = residues[int(number)]
            for tag in ("pdbx_seq_one_letter_code", "pdbx_seq_one_letter_code_can"):
                values[tag] = _mutated(table.get(row, tag), residues, tag.endswith("can"))
            if new != old:
                table.insert(len(table) - 1, values, like=row)
            for tag, value in values.items() if new == old else ():
                table.set(row, tag, value)
    for category, key, tag in (
        ("atom_site", "label_asym_id", "label_entity_id"),
        ("struct_asym", "id", "entity_id"),
        ("pdbx_poly_seq_scheme", "asym_id", "entity_id"),
    ):
        if new != old and (table := block.tables.get(category)) is not None:
            table.replace_where(key, set(chains), tag, new)


def _mutated(code: str, residues: dict[int, str], is_canonical: bool) -> str:
    places = count(1)

    def letter(found: re.Match[str]) -> str:
        if (residue := residues.get(next(places))) is None:
            return found[0]
        if is_canonical:
            return _LETTERS.get(identify(residue).parent, residue[-1] if len(residue) < 3 else "X")
        return _LETTERS.get(residue, residue if len(residue) == 1 else f"({residue})")

    return re.sub(r"\(\w+\)|\w", letter, code)


def _follow_peptides(block: Block, changes: Changes, added: dict[int, dict[str, str]]) -> None:
    table, atoms = block.tables.get(_CIS), block.tables["atom_site"]
    unlisted = {key: each for key, each in changes.cis_peptides.items() if each.model in block.models}
    models = {number: model for model, number in block.models.items()}
    serial = 0
    if table is not None and len(slots := _slots(table)) == 2:
        serial = max(
            (int(each) for row in range(len(table)) if (each := table.get(row, "pdbx_id")).isdigit()), default=0
        )
        for row in table.rows():
            first, second = (_read(block, changes, table, row, slot) for slot in slots)
            if not first or not second:
                continue
            key = models.get(table.get(row, "pdbx_pdb_model_num"), min(block.models)), first.site, second.site
            if changes.is_no_longer_cis(*key):
                table.dropped.add(row)
            elif (peptide := unlisted.pop(key, None)) and peptide.moved:
                table.set(row, "pdbx_omega_angle", f"{peptide.omega:.2f}")
    rows: list[dict[str, str]] = []
    for peptide in (each for each in unlisted.values() if each.is_new):
        values = {"pdbx_id": str(serial + len(rows) + 1)}
        for atom, own, form in zip(peptide.atoms, (peptide.first, peptide.second), ("{}", "pdbx_{}_2"), strict=True):
            labels = added.get(atom - len(changes.kept)) or atoms.record(atom - block.atoms.start)
            labels |= {"auth_comp_id": own.residue, "auth_seq_id": str(own.number), "auth_asym_id": own.chain}
            for tag in _CIS_COLUMNS:
                values[form.format(tag).replace("pdbx_pdbx", "pdbx")] = labels.get(tag.lower(), "")
        del values["pdbx_label_alt_id_2"]  # the dictionary has none
        number = block.models[peptide.model] or "1"
        rows.append(values | {"pdbx_PDB_model_num": number, "pdbx_omega_angle": f"{peptide.omega:.2f}"})
    if table is not None:
        for values in rows:
            table.insert(len(table) - 1, {tag.lower(): value for tag, value in values.items()})
    elif rows:
        block.document.add_loop(atoms, [f"_{_CIS}.{tag}" for tag in rows[0]], [list(row.values()) for row in rows])
