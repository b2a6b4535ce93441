"""The chance that each Asn, Gln and His is turned over.

The network gives evidence on each group, and a coupling with each group that it touches. These make one distribution
over all orientations, and a chance is a marginal of that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry import distances
from ...mistakes import Weights, sigmoid
from ...structure import CARBON, Conformation, run_starts
from .contacts import ACCEPTS, DONATES, TURNS, AtomType, Contacts, contacts_of
from .groups import POLARITY, SITES, Groups, Sites, groups_of, has_group, torsion_features
from .network import contact_features, evidence, seen_from

NAME, VERSION = "nqh", 1
# The columns of the findings: the network's evidence; whether the orientation is HELD, or UNDECIDED; and for the groups
# that it is most coupled to, how many rows further on each is, and the coupling.
_PARTNERS = 3
EVIDENCE, HELD, UNDECIDED, PARTNER, COUPLING = 0, 1, 2, slice(3, 3 + _PARTNERS), slice(3 + _PARTNERS, 3 + 2 * _PARTNERS)
COLUMNS = COUPLING.stop

# In Å. A sugar's C1 is bonded even where it was refined with no link; 2.8 takes in potassium.
_BONDED_UNDER, _GLYCOSYLATED_UNDER, COORDINATED_UNDER, _SAME_PLACE_UNDER = 2.05, 2.9, 2.8, 1.0
HYDROGEN_BOND_UNDER = 3.5
_SURELY_BOUND_UNDER = 2.5  # Å from a metal
_HELD_AT, _UNDECIDED_UP_TO = -7.0, 0.4  # log-odds; and a chance
_ROUNDS = 6  # of belief propagation, which is exact for a chain of one more group than this
_AT_ONCE = 256  # groups


class Field(NamedTuple):
    """A distribution over the orientations of the judged groups."""

    rows: NDArray
    log_odds: NDArray  # that each is turned over, but for its couplings
    pairs: NDArray  # (2, n) indices into `rows`
    coupling: NDArray  # (n,) what one of a pair gains in log-odds if the other is right, and loses if it is not

    def marginals(self) -> NDArray:
        """The log-odds of each group, by belief propagation."""
        total, messages, half = self.log_odds, np.zeros(self.pairs.shape), self.coupling / 2
        for _ in range(_ROUNDS if len(half) else 0):
            other = (total[self.pairs] - messages)[::-1]
            messages = np.logaddexp(half, other - half) - np.logaddexp(-half, other + half)
            total = self.log_odds + np.bincount(self.pairs.ravel(), messages.ravel(), len(total))
        return total


def examine(conformation: Conformation, weights: Weights, rows: NDArray) -> NDArray:
    findings = np.full((len(rows), COLUMNS), np.nan, np.float32)
    asked = np.flatnonzero(has_group(conformation.topology.restype[rows]))
    asked = asked[rows[asked].argsort()]
    for start in range(0, len(asked), _AT_ONCE):
        block = asked[start : start + _AT_ONCE]
        if len((groups := groups_of(conformation, rows[block])).rows):
            findings[block[rows[block].searchsorted(groups.rows)]] = _examine(conformation, weights, groups)
    return findings


def weigh(conformation: Conformation, weights: Weights, findings: NDArray) -> NDArray:
    return chances_from(findings, weights.arrays["calibration"])


def chances_from(findings: NDArray, calibration: NDArray) -> NDArray:
    field, chances = field_of(findings, calibration), np.full(len(findings), np.nan)
    highest = np.where(findings[field.rows, UNDECIDED] > 0, _UNDECIDED_UP_TO, 1)
    chances[field.rows] = np.minimum(sigmoid(field.marginals()), highest)
    return chances


def field_of(findings: NDArray, calibration: NDArray) -> Field:
    """`calibration` is the worth of the network's evidence, and the log-odds without any."""
    worth, usual = calibration.tolist()
    rows = np.flatnonzero(np.isfinite(findings[:, EVIDENCE]))
    found, count = findings[rows].astype(float), len(rows)
    group, column = np.nonzero(found[:, PARTNER])
    partner, coupling = rows[group] + found[:, PARTNER][group, column].astype(int), found[:, COUPLING][group, column]
    other, held = rows.searchsorted(partner).clip(max=count - 1), found[:, HELD] > 0
    fixed = (rows[other] != partner) | held[other]
    log_odds = usual + worth * (found[:, EVIDENCE] + np.bincount(group, coupling * fixed, count))
    log_odds[held] = _HELD_AT

    # Each of a pair has its own view of their coupling.
    free = ~fixed & ~held[group]
    keys, pair = np.unique(np.minimum(group, other)[free] * count + np.maximum(group, other)[free], return_inverse=True)
    return Field(rows, log_odds, np.array(divmod(keys, max(count, 1))), worth * np.bincount(pair, coupling[free]) / 2)


def _examine(conformation: Conformation, weights: Weights, groups: Groups) -> NDArray:
    sites, count = groups.sites(), len(groups.rows)
    contacts = contacts_of(conformation, groups, sites)
    seen, group = seen_from(conformation.topology, sites, contacts), sites.group[contacts.site]
    starts = np.flatnonzero(run_starts(contacts.site))

    def sum_by_site(values: NDArray) -> NDArray:
        sums = np.zeros((count * SITES, values.shape[1]), np.float32)
        sums[group[starts] * SITES + seen.site[starts]] = np.add.reduceat(values, starts)
        return sums

    given = *contact_features(seen), torsion_features(conformation, groups), sum_by_site
    networks = weights.networks
    each = [evidence((networks[f"contact{n}"], networks[f"head{n}"]), *given) for n in range(len(networks) // 2)]
    own, coupling = (sum(values) / len(each) for values in zip(*each, strict=True))

    findings = np.zeros((count, COLUMNS), np.float32)
    findings[:, EVIDENCE] = own
    # A group and its own mate turn together, which changes nothing between them.
    coupled = np.flatnonzero((seen.polarity != 0) & (contacts.row != groups.rows[group]) & ~contacts.rival)
    _note_partners(findings, groups.rows, group[coupled], contacts.row[coupled], (coupling * seen.polarity)[coupled])
    linked, findings[:, HELD], findings[:, UNDECIDED] = _constraints(conformation, sites, contacts, seen.polarity)
    findings[linked] = np.nan
    return findings


def _note_partners(findings: NDArray, rows: NDArray, group: NDArray, partner: NDArray, coupling: NDArray) -> None:
    """Sum the couplings of contacts by partner, and keep each group's strongest."""
    span = partner.max(initial=0) + 1
    keys, pair = np.unique(group * np.int64(span) + partner, return_inverse=True)
    (group, partner), coupling = divmod(keys, span), np.bincount(pair, coupling)
    order = np.lexsort((-np.abs(coupling), group))
    rank = np.arange(len(group)) - group.searchsorted(group)
    kept, rank = order[rank < _PARTNERS], rank[rank < _PARTNERS]
    findings[group[kept], PARTNER.start + rank] = partner[kept] - rows[group[kept]]
    findings[group[kept], COUPLING.start + rank] = coupling[kept]


def _constraints(conformation: Conformation, sites: Sites, contacts: Contacts, polarity: NDArray) -> list[NDArray]:
    """For each group, whether it is: bonded to another residue; held as it is; and without a contact to decide it.

    It is held by a conformer that has it the other way round, or by a metal on its O or a ring's N: that is the
    metal's nearest atom, or is near enough to be bound whatever else is.
    """
    topology, group, atom_type = conformation.topology, sites.group[contacts.site], contacts.atom_type
    apart = distances(contacts.xyz, conformation.xyz[sites.atom[contacts.site]])
    there, metal = ~contacts.rival, atom_type == AtomType.METAL
    sugar = (topology.atoms.name[contacts.atom] == b"C1") & (topology.element[contacts.atom] == CARBON)
    bonded = (apart < _BONDED_UNDER) & ~metal & (atom_type != AtomType.WATER) & ~contacts.own
    bonded |= sugar & (apart < _GLYCOSYLATED_UNDER) & (sites.site[contacts.site] < 2)
    # Another conformer of a neighbour may lie anywhere.
    bonded &= there & ((contacts.presence == 1) | (contacts.row < 0))

    held = contacts.rival & (polarity < 0) & (apart < _SAME_PLACE_UNDER)
    bound = np.flatnonzero(metal & (apart < COORDINATED_UNDER))
    bound = bound[np.lexsort((apart[bound], contacts.atom[bound], group[bound]))]
    bound = bound[run_starts(group[bound], contacts.atom[bound]) | (apart[bound] < _SURELY_BOUND_UNDER)]
    held[bound] = POLARITY[sites.site[contacts.site[bound]]] > 0

    polar = (DONATES | ACCEPTS | TURNS)[atom_type] | metal
    deciding = there & ~contacts.own & polar & (apart < HYDROGEN_BOND_UNDER)
    linked, is_held, decided = (np.bincount(group, each, sites.group[-1] + 1) > 0 for each in (bonded, held, deciding))
    return [linked, is_held, ~decided]
