"""Which atom of a file each atom of an edited model is, and in which frame the two agree.

Any label may have been edited, and any atom moved, but seldom both. So an atom is known by its place first, and then
by its name within a residue that is known already. Two of different elements that have exchanged their places, as in a
flipped amide, keep their names.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, superpose
from ..structure import Atoms, close_pairs, run_starts

# One value for each atom, under the names that `Atoms.from_columns` takes.
Columns = dict[str, NDArray]

SITE = ("chain", "number", "icode")
_RESIDUE = ("model", "segment", *SITE, "residue")
_LABELS = ("model", *SITE, "name", "altloc")
# Å along each axis. Files have three decimals; a model that was superposed may have been rounded to them once more.
UNMOVED_WITHIN, CARRIED_WITHIN = 0.0005, 0.002
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def columns_of(atoms: Atoms) -> Columns:
    columns = {name: getattr(atoms.residues, name)[atoms.residue] for name in ("model", "segment", *SITE)}
    columns["residue"] = atoms.residues.name[atoms.residue]
    return columns | {
        name: getattr(atoms, name) for name in ("name", "altloc", "xyz", "element", "occupancy", "b_factor")
    }


def taken(columns: Columns, atoms: NDArray) -> Columns:
    return {name: column[atoms] for name, column in columns.items()}


def keys(columns: Columns, names: Iterable[str]) -> NDArray:
    """A 64-bit hash of each atom's values in these columns. Coordinates count to three decimals."""
    total = np.zeros(len(columns["xyz"]), np.uint64)
    for name in names:
        total = (total ^ (total >> np.uint64(29))) * _MIXER
        weight = int(_MIXER)
        for word in _words(columns[name]):
            total += word * np.uint64(weight)  # so the padding of a wider text type adds nothing
            weight = weight * int(_MIXER) % 2**64
    return total


def _words(column: NDArray) -> NDArray:
    """Shape (words, atoms), unsigned."""
    column = np.ascontiguousarray(column)
    if column.dtype.kind == "S":
        return column.view(np.uint64)[None]
    if column.dtype.kind == "U":
        return column.view(np.uint32).reshape(len(column), column.itemsize // 4).T.astype(np.uint64)
    if column.dtype.kind == "f":
        return np.rint(np.nan_to_num(column.T.astype(float)).clip(-1e9, 1e9) * 1000).astype(np.int64).view(np.uint64)
    return column.astype(np.int64).view(np.uint64)[None]


def join(mine: NDArray, theirs: NDArray) -> NDArray:
    """For each of my keys, its index among theirs, or -1. Equal keys pair off in their order."""
    if np.array_equal(mine, theirs):
        return np.arange(len(mine))
    found = np.full(len(mine), -1)
    if len(mine) and len(theirs):
        order, their_order = np.argsort(mine, kind="stable"), np.argsort(theirs, kind="stable")
        mine, theirs, count = mine[order], theirs[their_order], np.arange(len(mine))
        place = theirs.searchsorted(mine) + count - np.maximum.accumulate(count * run_starts(mine))
        equal = (place < len(theirs)) & (theirs.take(place, mode="clip") == mine)
        found[order[equal]] = their_order[place[equal]]
    return found


def pair(now: Columns, old: Columns) -> NDArray:
    """For each atom of `now`, its index in `old`, or -1 for one that is new."""
    mine, theirs = (keys(each, (*_LABELS, "xyz")) for each in (now, old))
    if len(mine) == len(theirs):  # after a move, the other atoms need no sorting
        found, rest = np.arange(len(mine)), np.flatnonzero(mine != theirs)
        found[rest] = np.append(rest, -1)[join(mine[rest], theirs[rest])]
    else:
        found = join(mine, theirs)
    if (found >= 0).all():
        return found
    now, old = (each | {"group": keys(each, _RESIDUE)} for each in (now, old))
    rest = np.flatnonzero(found < 0)
    named = join(keys(taken(now, rest), ("group", "name", "altloc")), keys(old, ("group", "name", "altloc")))
    rest, named = rest[named >= 0], named[named >= 0]
    flipped = exchanges(taken(old, named), old["xyz"][named], now["xyz"][rest]) != np.arange(len(rest))
    found[rest[flipped]] = named[flipped]
    _pair_the_rest(found, now, old, ("model", "xyz"), found < 0)
    relative = relatives(now["group"], found >= 0)
    now["group"] = old["group"][found[relative]]
    _pair_the_rest(found, now, old, ("group", "name", "altloc"), relative >= 0)
    _pair_the_rest(found, now, old, _LABELS, relative < 0)
    return found


def exchanges(atoms: Columns, before: NDArray, after: NDArray) -> NDArray:
    """For each atom, one of another element in its conformer with which it has exchanged values (n, 3); else itself."""
    own = np.arange(len(before))
    conformer = np.unique(keys(atoms, (*_RESIDUE, "altloc")), return_inverse=True)[1]
    first, second, _ = close_pairs(after, before, 1.0, conformer, conformer)
    letter = atoms["name"].astype("S1")
    took = (conformer[first] == conformer[second]) & (letter[first] != letter[second])
    took &= distances(after[first], before[second]) < 2 * CARRIED_WITHIN
    took &= distances(after[second], before[first]) < 2 * CARRIED_WITHIN
    other = own.copy()
    other[first[took]] = second[took]
    return np.where(other[other] == own, other, own)


def _pair_the_rest(found: NDArray, now: Columns, old: Columns, names: tuple[str, ...], allowed: NDArray) -> None:
    free = np.ones(len(old["name"]), bool)
    free[found[found >= 0]] = False
    mine, theirs = np.flatnonzero((found < 0) & allowed), np.flatnonzero(free)
    found[mine] = np.append(theirs, -1)[join(keys(taken(now, mine), names), keys(taken(old, theirs), names))]


def relatives(groups: NDArray, chosen: NDArray) -> NDArray:
    """For each atom, the last of the chosen ones that has its key in `groups`, or -1. A chosen one has itself."""
    found = np.where(chosen, np.arange(len(groups)), -1)
    others = np.flatnonzero(~chosen)
    if len(others) and chosen.any():
        members = np.flatnonzero(chosen)
        members = members[np.argsort(groups[members], kind="stable")]
        last = members[groups[members].searchsorted(groups[others], side="right") - 1]
        found[others] = np.where(groups[last] == groups[others], last, -1)
    return found


def residue_keys(columns: Columns) -> NDArray:
    return keys(columns, _RESIDUE)


def in_files_frame(now: Columns, old: Columns, from_file: NDArray) -> tuple[NDArray, bool, bool]:
    """The coordinates of `now` in the frame of `old`; whether a model had left it; whether all were found in it.

    `from_file` is the 4 x 4 matrix that the viewer has on record. It misses some ways of moving a whole model, and
    does not apply to a file that was saved after the move. So the atoms decide.
    """
    xyz, is_carried, is_found = now["xyz"].astype(float), False, True
    models = np.flatnonzero(np.bincount(now["model"])).tolist()
    # One state that has been fitted on another is out of its own frame, however well it lies on that one.
    has_all = len(models) == old["model"].max()
    places = np.sort(keys(old | {"model": old["model"] * has_all}, ["model", "xyz"]))

    def in_place(points: NDArray, model: int) -> int:
        points = points[:: len(points) // 500 + 1]  # a sample does as well as all
        own = keys({"model": np.full(len(points), model * has_all), "xyz": points}, ["model", "xyz"])
        return int((places.take(places.searchsorted(own), mode="clip") == own).sum())

    targets = None
    for place, model in enumerate(models, 1):
        own = np.flatnonzero(now["model"] == model)
        as_it_is, on_record = xyz[own], (xyz[own] - from_file[:3, 3]) @ from_file[:3, :3]
        unmoved, recorded = in_place(as_it_is, place), in_place(on_record, place)
        if max(unmoved, recorded) >= min(3, len(own)):
            found = as_it_is if unmoved >= recorded else on_record
        else:
            targets = namesakes(now, old) if targets is None else targets
            fitted = _superposed(on_record, targets[own])
            found, is_found = on_record if fitted is None else fitted, is_found and fitted is not None
        is_carried |= not np.allclose(found, as_it_is, rtol=0, atol=UNMOVED_WITHIN, equal_nan=True)
        xyz[own] = found
    return xyz.astype(np.float32), is_carried, is_found


def namesakes(now: Columns, old: Columns) -> NDArray:
    """Where the atom of `old` is that has the labels of each of `now`; NaN if there is none."""
    labels = _LABELS if old["model"].max() > 1 else _LABELS[1:]  # any frame goes with a lone model
    return np.vstack([old["xyz"], np.full(3, np.nan)])[join(keys(now, labels), keys(old, labels))]


def _superposed(xyz: NDArray, target: NDArray) -> NDArray | None:
    """`xyz` after the rigid motion that puts most of it exactly on `target`, if there is one."""
    usable = np.isfinite(xyz + target).all(1)
    moving, fixed = xyz[usable], target[usable]
    if len(moving) < 3:
        return None
    core = np.ones(len(moving), bool)
    for _ in range(8):  # each round leaves out the atoms that were edited, as far as the last one shows them
        motion = superpose(moving[core], fixed[core])
        off = np.abs(motion.apply(moving) - fixed).max(1)
        core = off <= max(np.median(off), CARRIED_WITHIN)
    return motion.apply(xyz) if np.median(off) <= CARRIED_WITHIN else None


def models_in_file(now: Columns, old: Columns) -> Columns:
    """The atoms of `now` under the numbers of the file's models, of which a viewer may hold only some."""
    mine, count = np.flatnonzero(np.bincount(now["model"])), int(old["model"].max())
    numbers = np.zeros(mine.max() + 1, int)
    numbers[mine] = np.arange(1, len(mine) + 1)
    if len(mine) < count:
        places, own = keys(old, ["xyz"]), keys(now, ["xyz"])
        for model in mine.tolist():
            votes = np.bincount(old["model"], np.isin(places, own[now["model"] == model]))
            votes[min(model, count)] += 0.5
            votes[numbers[mine[mine < model]]] = -1
            numbers[model] = votes.argmax()
    return now | {"model": numbers[now["model"]]}
