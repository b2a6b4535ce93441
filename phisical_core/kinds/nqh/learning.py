"""Learn Asn, Gln and His: the networks from sound structures, then their worth from the labelled ones.

Most groups are deposited the right way round, and the B-factors object to many of the rest. The networks learn from
that imperfect witness, so that what they give is a likelihood ratio, with no part for how a group was built.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import PhisicalError
from ...learning import Corpus, Example, initial_layers, train
from ...mistakes import Layers, Weights, sigmoid
from .chance import EVIDENCE, NAME, VERSION, chances_from, examine
from .contacts import AtomType, contacts_of
from .groups import POLARITY, SITES, groups_of, torsion_features
from .network import CONTACT_FEATURES, TORSION_FEATURES, Seen, contact_features, evidence, seen_from

_MEMBERS, _STEPS, _GROUPS, _CONTACTS = 3, 3000, 128, 3840  # the last two in a batch, at most
_CONTACT_LAYERS, _HEAD_LAYERS = (48, 25), (48,)
_DRY, _WITHOUT_MATES = 0.3, 0.15  # the shares of the groups that are shown so
_JITTER = 0.05, 0.25  # Å along each axis: the range of a group's standard deviation
# The log-odds that a deposited group is turned over, and what they gain for each unit of the contrast in its B-factors:
# for an amide, and for a ring. Of seven settings, this left the least surprise in the labelled structures.
_DEPOSITED, _PER_CONTRAST = -1.8, np.array([10.0, 30.0])
_RATE, _DECAY = 6e-3, 0.3
_FALSE_LABELS = 0.003  # of either sort, so that a few wrong labels do not flatten the calibration
_FALSE_ALARMS = 0.01


class Lessons(NamedTuple):
    """Groups and their contacts, group by group."""

    torsions: NDArray
    witness: NDArray  # the log-odds that each is turned over, from its deposition and its B-factors
    counts: NDArray  # of its contacts
    mate: NDArray
    seen: Seen  # whose polarity is softened by the other group's witness


def learn(corpus: Corpus, seed: int, effort: float) -> Weights:
    examples = corpus.labelled(_whole)
    if not {"0", "1"} <= set(_column(examples, "turned").tolist()):
        raise PhisicalError(f"{corpus.table}: needs Asn, Gln and His that are turned over, and right ones")
    lessons = joined(corpus.sound(lessons_of))
    if not lessons.counts.sum():
        raise PhisicalError(f"{corpus.sound_folder}: no Asn, Gln or His to learn from")
    corpus.report(f"Asn, Gln and His: learning from {len(lessons.counts):,} groups")
    rng, networks = np.random.default_rng(seed), {}
    for member in range(_MEMBERS):
        networks[f"contact{member}"], networks[f"head{member}"] = trained(lessons, rng, effort)
    weights = calibrated(networks, examples)
    found = weights.provenance["found"]
    corpus.report(f"Asn, Gln and His: {found:.1%} of the turned groups found at {_FALSE_ALARMS:.0%} false alarms")
    return weights


def lessons_of(example: Example) -> Lessons:
    conformation, topology = example.conformation, example.conformation.topology
    groups = groups_of(conformation, np.arange(len(topology)))
    sites, count = groups.sites(), len(groups.rows)
    contacts = contacts_of(conformation, groups, sites)
    # An atom that is really lighter than it is named gets too high a B-factor, and the reverse.
    signed = np.log(topology.given.b_factor[sites.atom].clip(0) + 3) * POLARITY[sites.site]
    contrast = np.nan_to_num(np.bincount(sites.group, signed, count)) / (1 + groups.is_ring)
    witness = _DEPOSITED + _PER_CONTRAST[groups.is_ring.astype(int)] * contrast
    as_built = np.ones(len(topology), np.float32)
    as_built[groups.rows] = 1 - 2 * sigmoid(witness)
    seen, group = seen_from(topology, sites, contacts), sites.group[contacts.site]
    seen = seen._replace(polarity=seen.polarity * as_built[contacts.row] * (contacts.row != groups.rows[group]))
    counts = np.bincount(group, minlength=count)
    return Lessons(torsion_features(conformation, groups), witness.astype(np.float32), counts, contacts.mate, seen)


def joined(lessons: Sequence[Lessons]) -> Lessons:
    *columns, seen = zip(*lessons, strict=True)
    torsions, witness, counts, mate = map(np.concatenate, columns)
    return Lessons(torsions, witness, counts, mate, Seen(*map(np.concatenate, zip(*seen, strict=True))))


def trained(lessons: Lessons, rng: np.random.Generator, effort: float) -> tuple[Layers, Layers]:
    import jax  # late, so that the processes that read the files need not load it

    starts = lessons.counts.cumsum() - lessons.counts

    def batch() -> tuple[NDArray, ...]:
        chosen = rng.integers(len(starts), size=_GROUPS)
        counts = lessons.counts[chosen]
        group = np.arange(_GROUPS).repeat(counts)
        contact = (starts[chosen] - counts.cumsum() + counts)[group] + np.arange(len(group))
        dry, alone = (rng.random((2, _GROUPS)) < [[_DRY], [_WITHOUT_MATES]])[:, group]
        shown = ~(dry & (lessons.seen.atom_type[contact] == AtomType.WATER)) & ~(alone & lessons.mate[contact])
        group, contact = group[shown], contact[shown]
        whole = np.bincount(group, minlength=_GROUPS).cumsum() <= _CONTACTS
        # The padding repeats a contact, with no weight.
        padding = _CONTACTS - min(len(group), _CONTACTS)
        group, contact = (np.pad(each[:_CONTACTS], (0, padding)) for each in (group, contact))
        seen = Seen(*(column.take(contact, axis=0) for column in lessons.seen))
        seen.presence[_CONTACTS - padding :] = 0
        slot = group * SITES + seen.site
        shifts = rng.normal(size=(_GROUPS, SITES, 3)) * rng.uniform(*_JITTER, (_GROUPS, 1, 1))
        seen.vectors[:, 0] += shifts.reshape(-1, 3)[slot]
        return *contact_features(seen), lessons.torsions[chosen], slot, seen.polarity, lessons.witness[chosen], whole

    def loss(networks: tuple[Layers, Layers], *data: Any) -> Any:
        features, weight, torsions, slot, polarity, witness, whole = data
        own, coupling = evidence(
            networks, features, weight, torsions, lambda values: jax.ops.segment_sum(values, slot, _GROUPS * SITES)
        )
        log_odds, soft = own + jax.ops.segment_sum(coupling * polarity, slot // SITES, _GROUPS), jax.nn.softplus
        # The network and the witness both say that it is turned, or both that it is not.
        return ((soft(log_odds) - soft(log_odds + witness)) * whole).mean()

    sums = SITES * (_CONTACT_LAYERS[-1] - 1)
    sizes = (CONTACT_FEATURES, *_CONTACT_LAYERS), (sums + TORSION_FEATURES, *_HEAD_LAYERS, 1)
    contact, head = (initial_layers(each, rng) for each in sizes)
    return train((contact, head), loss, batch, max(round(_STEPS * effort), 1), _RATE, _DECAY)


def calibrated(learnt: dict[str, Layers], examples: Sequence[Example]) -> Weights:
    """Add the two numbers that turn the networks' evidence into chances."""
    from scipy.optimize import minimize  # jax needs it too

    # As they will be read from disk.
    networks = {
        name: [(matrix.astype(np.float16).astype(np.float32), bias) for matrix, bias in layers]
        for name, layers in learnt.items()
    }
    weights = Weights(NAME, VERSION, networks)
    findings = np.vstack(
        [examine(each.conformation, weights, np.arange(len(each.conformation.topology))) for each in examples]
    )
    label, weight = _column(examples, "turned"), _column(examples, "weight")
    known = np.flatnonzero((label != "") & np.isfinite(findings[:, EVIDENCE]))
    turned, weight = label[known] == "1", np.nan_to_num(weight[known], nan=1)

    def surprise(calibration: NDArray) -> float:
        chance = _FALSE_LABELS + (1 - 2 * _FALSE_LABELS) * chances_from(findings, calibration)[known]
        # The start counts as one observation, which keeps a small table from giving certainty.
        return float(np.square(calibration - start).sum() / 2 - weight @ np.log(np.where(turned, chance, 1 - chance)))

    start = np.array([1, _DEPOSITED])
    calibration = minimize(surprise, start, method="Powell", options={"ftol": 1e-5}).x.astype(np.float32)
    chance = chances_from(findings, calibration)[known]
    order = np.flatnonzero(~turned)[np.argsort(-chance[~turned])]
    threshold = chance[order][weight[order].cumsum() > _FALSE_ALARMS * weight[order].sum()].max(initial=0)
    found = float(np.mean(chance[turned] > threshold)) if turned.any() else 0.0
    provenance = {"labelled": len(known), "turned": int(turned.sum()), "found": round(found, 4)}
    return Weights(NAME, VERSION, networks, {"calibration": calibration}, provenance)


def _column(examples: Sequence[Example], name: str) -> NDArray:
    return np.concatenate([each.labels[name] for each in examples if each.labels])


def _whole(example: Example) -> Example:
    return example
