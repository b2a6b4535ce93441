"""Our own selections. Each public one has a hidden twin, and is ours for as long as the two have the same atoms."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from numpy.typing import NDArray
from pymol import cmd

from . import census, objects

_SCRATCH, _TWIN = objects.hidden_name("scratch"), objects.hidden_name("twin_")
_FLAGS = range(16, 24)  # those that PyMOL sets aside for applications; they are put back at once

# By role and then by object: the indices of the atoms that are to be in a public selection.
_pending: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)
_not_before = 0.0  # by `time.perf_counter`


def exists(name: str) -> bool:
    return name in cmd.get_names("selections")


def active() -> list[str]:
    """The user's selection, if one is turned on."""
    return cmd.get_names("public_selections", enabled_only=1)


def select(name: str, expression: str) -> int:
    """Make a selection, and count its atoms."""
    return cmd.select(name, expression, enable=0)


def remove(name: str) -> None:
    # `delete` would take a name that is not there for the start of another.
    if exists(name):
        cmd.delete(name)


@contextmanager
def by_index(name: str, indices: NDArray) -> Iterator[str]:
    """Atoms of an object. No residue name or number is safe in PyMOL's selection language."""
    selection = objects.unique_name()
    cmd.select_list(selection, name, indices.tolist(), mode="index")
    try:
        yield selection
    finally:
        cmd.delete(selection)


def offer(role: str, name: str, indices: Sequence[int]) -> None:
    """At the next `flush`, make these an object's atoms in the public selection of a role."""
    _pending[role][name] = list(indices)


def postpone(seconds: float) -> None:
    """Have `flush` do nothing for so long. Each selection goes through every atom, too slow for a frame of a drag."""
    global _not_before
    _not_before = time.perf_counter() + seconds


def are_postponed() -> bool:
    return time.perf_counter() < _not_before


def flush() -> None:
    if not _pending or are_postponed():
        return
    offers = {
        _public_name(role): {name: indices for name, indices in members.items() if name in census.now().molecules}
        for role, members in _pending.items()
    }
    _pending.clear()
    if max(map(len, offers.values())) > census.FEW:
        _select_across_objects({_TWIN + public: members for public, members in offers.items()})
    else:
        for public, members in offers.items():
            _replace_members(_TWIN + public, members)
    for public in offers:
        select(public, _TWIN + public)


def adopt(public: str) -> None:
    select(_TWIN + public, public)


def withdraw(only_empty: bool = False) -> None:
    """Delete our public selections."""
    postpone(0)
    flush()
    for twin in _twins():
        if not (only_empty and cmd.count_atoms(twin)):
            if _is_ours(public := twin.removeprefix(_TWIN)):
                cmd.delete(public)
            cmd.delete(twin)


def _twins() -> list[str]:
    return [name for name in cmd.get_names("selections") if name.startswith(_TWIN)]


def _is_ours(public: str) -> bool:
    twin = _TWIN + public
    return exists(public) and not cmd.count_atoms(f"({public} and not {twin}) or ({twin} and not {public})")


def _public_name(role: str) -> str:
    """Ours for a role, or a free one. Its twin then exists, with the atoms that we have offered so far."""
    twin = next((each for each in _twins() if objects.role_of(each.removeprefix(_TWIN)) == role), None)
    if twin and _is_ours(public := twin.removeprefix(_TWIN)):
        return public
    public = objects.free_name(role, {name.lower() for name in cmd.get_names("all")})
    if twin != _TWIN + public:
        select(_TWIN + public, twin or "none")
        if twin:
            cmd.delete(twin)
        if public != (usual := objects.free_name(role, ())):
            print(f" PhiSiCal: the name {usual} is taken, so our selection is {public}")
    return public


def _replace_members(selection: str, members: Mapping[str, list[int]]) -> None:
    for name, indices in members.items():
        if cmd.get_object_list(selection) in ([], [name]):
            cmd.select_list(selection, name, indices, mode="index")
            continue
        cmd.select_list(_SCRATCH, name, indices, mode="index")
        select(selection, f"({selection} and not %{name}) or {_SCRATCH}")
        cmd.delete(_SCRATCH)


def _select_across_objects(selections: Mapping[str, Mapping[str, list[int]]]) -> None:
    """PyMOL selects by index within one object only, so the atoms are flagged for a moment and selected by that.

    Flipping the flags that are not as we want them, twice over, leaves them as they were.
    """
    flips: defaultdict[str, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
    flags = _FLAGS[-len(selections) :]
    any_flag = " or ".join(f"flag {flag}" for flag in flags)
    cmd.iterate(any_flag, f"flips[model][index] = flags & {sum(1 << flag for flag in flags)}", space={"flips": flips})
    were_flagged = bool(flips)
    for flag, (selection, members) in zip(flags, selections.items(), strict=True):
        for name, indices in (census.indices_by_object(selection) | dict(members)).items():
            of_object = flips[name]
            for index in indices:
                of_object[index] ^= 1 << flag
    flip, space = "flags ^= flips[model].get(index, 0)", {"flips": flips}
    cmd.alter("all", flip, space=space)
    for flag, selection in zip(flags, selections, strict=True):
        select(selection, f"flag {flag}")
    cmd.alter("all" if were_flagged else any_flag, flip, space=space)
