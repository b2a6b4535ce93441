"""The labels of a close-up.

PyMOL labels only atoms, and neither a symmetry mate nor a distance has one. So each text is set off from a neighbour's
atom that has no label. A mesh would cover it, so it is kept at the front of the slab, in line with its own place.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pymol
from pymol import cmd
from pymol.editing import alter  # not our wrapper, which would have a large object read again
from pymol.setting import index_dict

from phisical_core.viewer import Label

from . import objects, selections
from .reading import drawing_matrix

_CARRIERS, _SHOWN = objects.hidden_name("labelled"), objects.hidden_name("labels")
_RECORD = "phisical_labels"  # in `pymol.session`
_BEHIND_FRONT = 0.02  # Å: any mesh within this is drawn over the letters

_waiting: list[tuple[str, int, str, Sequence[Label]]] = []  # for `show`, until a drag among many atoms is over


def show(name: str, state: int, among: str, labels: Sequence[Label]) -> None:
    """On the outermost atoms of a selection, which the user is least likely to label."""
    remove()
    if selections.are_postponed():
        _waiting.append((name, state, among, labels))
        return
    free: dict[int, tuple] = {}
    if labels and selections.exists(among):
        cmd.iterate_state(state, among, "free.update({} if label else {index: (x, y, z)})", space={"free": free})
    if not free:
        return
    xyz = np.array(list(free.values()))
    carriers = np.array(list(free))[np.argsort(-np.square(xyz - xyz.mean(axis=0)).sum(axis=1))].tolist()
    table = {index: (f" {each.text} ", each.xyz, free[index]) for index, each in zip(carriers, labels, strict=False)}
    vars(pymol.session)[_RECORD] = {"state": state, "table": table}
    cmd.select_list(_CARRIERS, name, list(table), mode="index")
    alter(_CARRIERS, "label = table[index][0]", space={"table": table})
    selections.select(_SHOWN, f"{_CARRIERS} and not rep labels")
    cmd.show("labels", _CARRIERS)


def follow_view() -> None:
    if _waiting and not selections.are_postponed():
        show(*_waiting[0])
    record = vars(pymol.session).get(_RECORD)
    if not record or record.get("view") == (view := cmd.get_view()) or not selections.exists(_CARRIERS):
        return
    record["view"] = view
    for name in cmd.get_object_list(_CARRIERS) or ():
        texts, points, carriers = map(np.array, zip(*record["table"].values(), strict=True))
        rotation, (near, far) = np.reshape(view[:9], (3, 3)), view[15:17]
        seen = (points - view[12:15]) @ rotation + view[9:12]  # from the eye
        inside = (-seen[:, 2] > near) & (-seen[:, 2] < far)
        if not cmd.get_setting_boolean("orthoscopic"):
            seen[inside, :2] *= (near + _BEHIND_FRONT) / -seen[inside, 2:]
        seen[inside, 2] = -near - _BEHIND_FRONT
        nearer = cmd.get_setting_tuple("label_position", name)[1][2]
        seen[:, 2] -= nearer - np.clip(nearer, -1, 1)  # which PyMOL adds
        own = np.linalg.inv(drawing_matrix(name, record["state"]))
        places = ((seen - view[9:12]) @ rotation.T + view[12:15]) @ own[:3, :3].T + own[:3, 3]
        offsets = dict(zip(zip(record["table"], texts, strict=True), (places - carriers).tolist(), strict=True))
        alter(_CARRIERS, "s.label_placement_offset = offsets.get((index, label))", space={"offsets": offsets})
        cmd.rebuild(_CARRIERS, "labels")


def remove() -> None:
    """But for any that the user has written over."""
    _waiting.clear()
    ours = {text for text, _, _ in vars(pymol.session).pop(_RECORD, {}).get("table", {}).values()}
    if selections.exists(_CARRIERS):
        alter(_CARRIERS, "label, s.label_placement_offset = '' if label in ours else label, None", space={"ours": ours})
        cmd.hide("labels", f'?{_SHOWN} and label ""')
        cmd.delete(f"{_CARRIERS} {_SHOWN}")


def remove_copied() -> None:
    """From any copy that was made during a close-up. Ours are known by their offset and their padding."""
    is_ours = f"label[:1] == label[-1:] == ' ' and {index_dict['label_placement_offset']} in list(s)"
    ours: dict[str, list[int]] = defaultdict(list)
    cmd.iterate(f"rep labels and not ?{_CARRIERS}", f"ours[model].extend([index] * ({is_ours}))", space={"ours": ours})
    for name, indices in ours.items():
        if indices:
            with selections.by_index(name, np.array(indices)) as selection:
                alter(selection, "label, s.label_placement_offset = '', None")
                cmd.hide("labels", selection)
