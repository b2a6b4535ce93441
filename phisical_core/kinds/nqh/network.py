"""The network that compares a group's two orientations. The same code serves NumPy at run time and jax in training.

A first network describes each contact, and its outputs are summed by site. A second scores an orientation from those
sums and the torsions. So turning a group over exactly negates the evidence against it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry import library_of
from ...mistakes import Layers, forward, rectified
from ...structure import NITROGEN, OXYGEN, Topology
from .contacts import ACCEPTS, DONATES, REACH, TURNS, AtomType, Contacts
from .groups import POLARITY, SITES, Sites

_KNOTS = np.array([2.0, 2.4, 2.7, 3.0, 3.3, 3.7, 4.1], np.float32)  # Å
_KNOT_WIDTH, _FADE = 0.35, 0.6  # Å; a contact's weight fades to nothing over the last of its reach
_DESCRIPTORS = np.column_stack([np.eye(len(AtomType)), DONATES, ACCEPTS]).astype(np.float32)
_SITE_PAIRS = np.eye(SITES // 2, dtype=np.float32).repeat(2, axis=0)
CONTACT_FEATURES, TORSION_FEATURES = len(_KNOTS) + 7 + _DESCRIPTORS.shape[1] + SITES // 2, 13
_OVER = np.array([1] * (TORSION_FEATURES - 2) + [-1, -1], np.float32)


class Seen(NamedTuple):
    """Contacts as their sites see them. Vectors are in the site's axes."""

    site: NDArray  # from 0 to `SITES` - 1
    atom_type: NDArray
    presence: NDArray
    vectors: NDArray  # (n, 3, 3): where the atom is, in Å, and its two `bonds`
    polarity: NDArray  # with another group's end: 1 if as built they are alike, -1 if not; else 0


def seen_from(topology: Topology, sites: Sites, contacts: Contacts) -> Seen:
    vectors = np.concatenate([(contacts.xyz - sites.xyz[contacts.site])[:, None], contacts.bonds], axis=1)
    vectors = vectors @ sites.axes[contacts.site].transpose(0, 2, 1)
    site, element = sites.site[contacts.site], topology.element[contacts.atom]
    positive = element == np.where(contacts.atom_type == AtomType.AMIDE_END, OXYGEN, NITROGEN)
    polarity = np.where(positive, POLARITY[site], -POLARITY[site]) * TURNS[contacts.atom_type]
    # The torsions stand for its own main chain, whose place would betray the bond angles that it was refined with.
    return Seen(site, contacts.atom_type, contacts.presence * ~contacts.own, vectors, polarity)


def contact_features(seen: Seen) -> tuple[NDArray, NDArray]:
    """Shape (n, CONTACT_FEATURES), which a mirror leaves as they are; and each contact's weight."""
    offset, outwards, normal = np.ascontiguousarray(seen.vectors.transpose(1, 2, 0))
    apart = np.sqrt((offset * offset).sum(axis=0) + 1e-6)
    towards = offset / apart
    columns = [
        *np.exp(-0.5 * np.square((np.maximum(apart, _KNOTS[0]) - _KNOTS[:, None]) / _KNOT_WIDTH)),
        *(2 * towards[:2]),
        2 * np.abs(towards[2]),
        2 * (towards * outwards).sum(axis=0),
        2 * np.abs((towards * normal).sum(axis=0)),
        outwards[0],
        apart - 3.5,
    ]
    features = np.hstack([np.array(columns, np.float32).T, _DESCRIPTORS[seen.atom_type], _SITE_PAIRS[seen.site]])
    return features, seen.presence * ((REACH - apart) / _FADE).clip(0, 1)


def evidence(
    networks: tuple[Layers, Layers],
    features: NDArray,
    weight: NDArray,
    torsions: NDArray,
    sum_by_site: Callable[[Any], Any],
) -> tuple[NDArray, NDArray]:
    """Each group's log-likelihood ratio for being turned over; and what a contact adds to it for each unit of polarity.

    `sum_by_site` takes (contacts, columns) to (groups × SITES, columns).
    """
    described, join = forward(networks[0], features) * weight[:, None], library_of(features).concatenate
    sums = sum_by_site(rectified(described[:, 1:])).reshape(len(torsions), SITES // 2, 2, -1)
    built, over = (
        forward(networks[1], join([each.reshape(len(torsions), -1), angles], axis=1))[:, 0]
        for each, angles in ((sums, torsions), (sums[:, :, ::-1], torsions * _OVER))
    )
    return over - built, described[:, 0]
