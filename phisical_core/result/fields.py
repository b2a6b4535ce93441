"""The fields of a row, as one table: the same in Python, JSON, CSV and the viewers' attributes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..errors import PhisicalError
from ..kinds import KINDS
from ..maps import density_sentences
from ..mistakes import NAMED_FROM, Kind
from ..rounds import Shares
from ..structure import Label, ResidueKey
from ..verdicts import CATEGORIES, CHECKS, SIDE_CHAIN_CHECKS, explain, isomers, notes, rotamer_names
from .findings import Findings

Column = Callable[[Findings, NDArray], list]


@dataclass(frozen=True)
class Field:
    name: str
    type: type  # of a value that is not None
    column: Column | None  # the plain values of some rows; None for the fields of the label, which come together
    attribute: bool = False  # a viewer that has residue attributes gets it


def numbers(values: NDArray) -> list:
    """With None for NaN."""
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]


def _bits(bits: NDArray) -> list:
    """Rounded down, so that a printed value never falls in another category than the exact one."""
    return numbers(np.floor(bits * 1e4) / 1e4 + 0.0)


def _angle(term: str) -> Field:
    index = TERMS.index(term)
    return Field(
        term, float, lambda f, rows: numbers(f.assessment.torsions.measured[index, rows].astype(float).round(3))
    )


def _worst(name: str, index: int) -> Field:
    return Field(name, float, lambda f, rows: _bits(f.assessment.verdicts.worst[index, rows]), attribute=True)


def _check_bits(name: str) -> Field:
    def column(findings: Findings, rows: NDArray) -> list:
        checks, scores = list(findings.assessment.criteria.checks), findings.assessment.verdicts.scores
        return _bits(scores[0, checks.index(name), rows]) if name in checks else [None] * len(rows)

    return Field(f"{name}_bits", float, column, attribute=True)


def _of_kind(kind: Kind) -> list[Field]:
    """Its chance, which is rounded down so that a printed 0.5 is named, and any fields of its own."""

    def chance(findings: Findings, rows: NDArray) -> list:
        return _bits(findings.chances[kind.name][rows].astype(float))

    def own(name: str) -> Field:
        value_type, column = kind.fields[name]
        return Field(name, value_type, lambda f, rows: column(f.chances, rows), attribute=True)

    return [Field(f"{kind.name}_chance", float, chance, attribute=True), *map(own, kind.fields)]


def _prepro(findings: Findings, rows: NDArray) -> list:
    return [None if value != value else value == 1 for value in findings.assessment.topology.prepro[rows].tolist()]


def _category(findings: Findings, rows: NDArray) -> list:
    return np.array(CATEGORIES, object)[findings.assessment.verdicts.category[rows]].tolist()


def _check(findings: Findings, rows: NDArray) -> list:
    verdicts, names = findings.assessment.verdicts, np.array(list(findings.assessment.criteria.checks), object)
    return np.where(verdicts.unscored[rows], "", names[verdicts.deciding[rows]]).tolist()


def _rotamer(findings: Findings, rows: NDArray) -> list:
    torsions = findings.assessment.torsions
    return rotamer_names(torsions.restype[rows], torsions.scored[:, rows])


def _inverted(findings: Findings, rows: NDArray) -> list:
    torsions = findings.assessment.torsions
    return np.array(["", "CA", "CB", "CA CB"], object)[
        torsions.inverted_ca[rows] + 2 * torsions.inverted_cb[rows]
    ].tolist()


def _why(findings: Findings, rows: NDArray) -> list:
    chances = findings.chances
    return _reasons(findings, rows, chances.sentences(rows), chances.first_rows[:, rows] >= 0)


def _reasons(findings: Findings, rows: NDArray, sentences: list[str], wrong: NDArray) -> list[str]:
    """The `sentences` on mistakes, why the angles are unlikely, and what the map says. `wrong` is (kinds, rows)."""
    assessment, causes = findings.assessment, findings.causes
    named = [sentence and f"{sentence}." for sentence in sentences]
    mistaken = wrong.any(axis=0) | (causes.lead[rows] != rows) & findings.named[causes.lead[rows]]
    # The builder's sentence has already called a cis or twisted peptide by its name.
    of_omega = wrong[["peptide" in kind.checks for kind in KINDS]].any(axis=0)
    told = of_omega & (isomers(assessment.torsions.measured[0, rows]) != "trans")
    more = ~told | np.isin(_check(findings, rows), (*SIDE_CHAIN_CHECKS, "chirality"))
    unlikely = np.full(len(rows), "", object)
    unlikely[more] = explain(assessment, rows[more], told[more], mistaken[more])
    follows = (assessment.topology.following[rows] == causes.lead[rows]) & causes.problem[rows]
    blames = np.array([*(f"The likely cause is the {kind.noun} after it." for kind in KINDS), ""], object)
    parts = [
        named,
        unlikely,
        np.where(follows, blames[causes.blamed[rows]], "").tolist(),
    ]
    if findings.fit:
        of_peptide = of_omega | np.isin(_check(findings, rows), ["peptide"])
        doubted = np.where(causes.main_chain[rows], np.where(of_peptide, "peptide", "backbone"), "sidechain")
        parts.append(density_sentences(findings.fit, rows, np.where(causes.problem[rows], doubted, ""), mistaken))
    return [" ".join(filter(None, sentences)) for sentences in zip(*parts, strict=True)]


def _fit(part: str) -> Field:
    def column(findings: Findings, rows: NDArray) -> list:
        return numbers(getattr(findings.fit, part)[rows].astype(float).round(3)) if findings.fit else [None] * len(rows)

    return Field(f"{part}_fit", float, column, attribute=True)


def _note(findings: Findings, rows: NDArray) -> list:
    texts, lapsed = notes(findings.assessment, rows), findings.review.lapsed
    for place in np.flatnonzero(findings.unconfident[rows]).tolist():
        plddt = int(findings.b_factor[rows[place]])
        texts[place] = f"unconfident: pLDDT {plddt}" + f"; {texts[place]}" * bool(texts[place])
    for place in np.flatnonzero(np.isin(rows, list(lapsed))).tolist():
        texts[place] = f"mark lapsed: {lapsed[rows[place]]}" + f"; {texts[place]}" * bool(texts[place])
    return texts


def _comment(findings: Findings, rows: NDArray) -> list:
    marks = findings.review.marks
    return [marks[row].comment if row in marks else "" for row in rows.tolist()]


def _flagged_share(findings: Findings, rows: NDArray) -> list:
    return numbers(findings.shares.flagged[rows].round(4)) if findings.shares else [None] * len(rows)


_KINDS_RELEASED = 2  # in 2.0.0, whose columns keep their places
_RELEASED = (
    *(Field(name, value_type, None) for name, value_type in Label.__annotations__.items()),
    Field("prepro", bool, _prepro),
    *map(_angle, TERMS),
    *map(_worst, ("bits", "bits_low", "bits_high"), range(3)),
    Field("category", str, _category, attribute=True),
    Field("borderline", bool, lambda f, rows: (f.assessment.verdicts.borderline[rows] > 0).tolist(), attribute=True),
    Field("check", str, _check),
    *map(_check_bits, ("peptide", "backbone", "sidechain")),
    Field("note", str, _note),
    _check_bits("guanidinium"),
    Field("rotamer", str, _rotamer),
    Field("why", str, _why),
)
_LATER = (
    Field("isomer", str, lambda f, rows: isomers(f.assessment.torsions.measured[0, rows]).tolist()),
    Field("inverted", str, _inverted),
    Field("swapped_methyls", bool, lambda f, rows: f.assessment.torsions.swapped[rows].tolist()),
    *map(_fit, ("backbone", "sidechain")),
    Field("reviewed", bool, lambda f, rows: f.review.reviewed[rows].tolist()),
    Field("comment", str, _comment),
    Field("b_factor", float, lambda f, rows: numbers(f.b_factor[rows])),
    *(field for kind in KINDS[:_KINDS_RELEASED] for field in _of_kind(kind)),
    Field("mistake", str, lambda f, rows: f.chances.names(rows), attribute=True),
    Field("flagged_share", float, _flagged_share),
)
# By name, in the order of a row. Programs count columns, so a new field goes last: a check's or a kind's by itself.
FIELDS = {
    field.name: field
    for field in (
        *_RELEASED,
        *_LATER,
        *(_check_bits(each.name) for each in CHECKS if each.graded),
        Field("unconfident", bool, lambda f, rows: f.unconfident[rows].tolist()),
        Field("later", bool, lambda f, rows: f.review.later[rows].tolist()),
        *(field for kind in KINDS[_KINDS_RELEASED:] for field in _of_kind(kind)),
    )
}


def answered_record(findings: Findings, row: int) -> dict[str, Any]:
    """A row's fields, with the chance and the sentence of each list of repairs in place of the screen's.

    It also has `sentence`, which is that part of `why`; `mistakes`, the names by kind; `answers`, the lists' sentences
    by kind; and `cleared`, the kinds that the screen names and a list does not, unless that waits for a neighbour.
    """
    rows, chances = np.array([row]), findings.chances
    record = {name: value for name, (value,) in columns(findings, rows, FIELDS).items()}
    named = {mistake.kind: mistake for mistake in chances.mistakes(rows)}
    sentences, names, answers, cleared = [], {}, {}, []
    for kind in dict.fromkeys([*named, *KINDS]):
        if repairs := findings.answers.get((kind.name, row)):
            record[f"{kind.name}_chance"] = repairs.wrong
            sentences.append(repairs.sentence)
            answers[kind.name] = repairs.sentence
            if repairs.wrong >= NAMED_FROM:
                names[kind.name] = kind.names(chances, rows)[0]
            elif kind in named and not repairs.waits:
                cleared.append(kind.name)
        elif kind in named:
            sentences += kind.sentences(chances, [named[kind]])
            names[kind.name] = named[kind].name
    wrong = np.array([[kind.name in names] for kind in KINDS])
    return record | {
        "why": _reasons(findings, rows, [". ".join(sentences)], wrong)[0],
        "mistake": "; ".join(names.values()),
        "sentence": ". ".join(sentences),
        "mistakes": names,
        "answers": answers,
        "cleared": cleared,
    }


def share_records(findings: Findings, rows: NDArray, shares: Shares) -> list[dict[str, Any]]:
    found = columns(findings, rows, (*ResidueKey._fields, "residue"))
    for name in ("outlier", "named", "flagged"):
        found[f"{name}_share"] = numbers(getattr(shares, name)[rows].round(4))
    return [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)]


def columns(findings: Findings, rows: NDArray, names: Iterable[str]) -> dict[str, list]:
    """The values of the named fields, each as a list over the rows."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if not isinstance(name, str) or name not in FIELDS:
            alike = get_close_matches(str(name), FIELDS) or FIELDS
            raise PhisicalError(
                f"a row has no field {name!r}: it has {', '.join(alike)}" + ", and others" * (alike is not FIELDS)
            )
    found: dict[str, Any] = {name: FIELDS[name].column for name in names}
    if None in found.values():
        labels = dict(zip(Label._fields, findings.assessment.topology.label_columns(rows), strict=True))
    return {name: column(findings, rows) if column else labels[name] for name, column in found.items()}
