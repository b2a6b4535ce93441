"""Fit the weights that rank refined repairs, on cases whose right answer is known, and say how well they do.

Usage: fit_repairs.py --labelled FOLDER... --rebuilt FOLDER --maps FOLDER [--every N]

  --labelled  structures with `labels.csv`, as for `phisical learn`: real mistakes, with no map
  --rebuilt   one folder an entry, with `model.*`, `map.*` and a better `reference.*`: real mistakes in their own maps
  --maps      one folder an entry, with `model.*` and `map.*`: mistakes are made in these, so the map is unbiased

Each line of figures is from weights that were fitted without the case's own entry, or its tenth of the families. Which
candidates are refined to the end depends a little on the weights, so after a large change run it twice.
"""

import argparse
import csv
import json
import zlib
from pathlib import Path
from typing import NamedTuple

import gemmi
import numpy as np
from scipy.optimize import minimize

import phisical_core as pc
from phisical_core.geometry import superpose, unit, wrap
from phisical_core.kinds.peptide.repairs import peptide_candidates
from phisical_core.kinds.sidechain.cells import RIGHT, WRONG, compare
from phisical_core.kinds.sidechain.repairs import sidechain_candidates
from phisical_core.repair import WEIGHTS, Evidence, refine_candidates
from phisical_core.result import full_check
from phisical_core.result.advice import setting_of
from phisical_core.structure import side_chain
from phisical_core.workers import cores, in_parallel

CANDIDATES = {"peptide": peptide_candidates, "sidechain": sidechain_candidates}
SUSPECT_FROM = 0.1  # of the screen's chance: below it a closer look is seldom taken
EVERY, MOST = 6, 50  # one side chain in this many is scrambled at once, up to so many
MARGINS = (1, 1.5, 2, 3)


class Case(NamedTuple):
    entry: str  # or family: what is left out together
    sort: str  # "labelled", "rebuilt" or "scrambled"
    part: str
    shown: float  # how far a map has a say
    evidence: Evidence
    right: np.ndarray  # a mask of the conformations


def trial_of(result, part, row):
    setting = setting_of(result.findings)
    try:
        return refine_candidates(setting, CANDIDATES[part](setting.assessment, setting.chances, row))
    except pc.PhisicalError:
        return None


def side_chain_case(result, row, truth, entry, sort):
    """`truth` holds χ1 and χ2, or every χ."""
    restype, built = result.assessment.topology.restype[row], result.assessment.torsions.scored[3:5, row]
    as_built = compare(restype, built, truth)
    if as_built in (RIGHT, WRONG) and (trial := trial_of(result, "sidechain", row)):
        right = compare(restype, trial.shapes, truth) == RIGHT
        right[0] = as_built == RIGHT
        count = min(len(truth), trial.shapes.shape[1], 4)
        outer = wrap(trial.shapes[:, 2:count] - truth[2:count], trial.candidates.periods[2:count])
        whole = right & (np.abs(outer) < 60).all(axis=1)
        yield Case(entry, sort, "sidechain", trial.shown, trial.evidence, whole if whole.any() else right)


def peptide_case(result, row, carbonyl, cis, entry, sort):
    if trial := trial_of(result, "peptide", row):
        region = trial.minimiser.restraints.region
        carbon, oxygen = trial.xyz[:, region.index(trial.candidates.own[:2])].swapaxes(0, 1)
        right = (unit(oxygen - carbon) @ carbonyl > 0.5) & ((np.abs(trial.shapes[:, 1]) < 90) == cis)
        yield Case(entry, sort, "peptide", trial.shown, trial.evidence, right)


def carbonyl_of(result, row):
    topology = result.assessment.topology
    carbon, oxygen = result.xyz[topology.heavy[topology.previous[row], 2:4]]
    return unit(oxygen - carbon), abs(result.assessment.torsions.measured[0, row]) < 90


def labelled(job):
    """The suspects of one structure, with no map, against its table of labels."""
    path, labels = job
    result, cases = full_check(path), []
    rows = {(each.chain, each.number, each.icode): row for row, each in enumerate(result.labels(result.rows))}
    for label in labels:
        row, family = rows[label["chain"], int(label["number"]), label["icode"]], label["family"]
        if label["sidechain"] and result.chances.sidechain[row] >= SUSPECT_FROM:
            truth = np.array([float(label[name] or "nan") for name in ("true_chi1", "true_chi2")])
            cases += side_chain_case(result, row, truth, family, "labelled")
        if label["peptide"] and result.chances.peptide[row] >= SUSPECT_FROM / 2:
            carbonyl, cis = carbonyl_of(result, row)
            if label["peptide"] != "right":
                carbonyl = np.array([float(label[f"true_co_{axis}"]) for axis in "xyz"])
            cases += peptide_case(result, row, carbonyl, cis != (label["peptide"] == "isomer"), family, "labelled")
    return cases


def labelled_jobs(folder):
    by_structure = {}
    for label in csv.DictReader(Path(folder, "labels.csv").read_text("utf-8").splitlines()):
        by_structure.setdefault(label["structure"], []).append(label)
    return [(Path(folder, f"{name}.pdb"), labels) for name, labels in by_structure.items()]


def rebuilt(folder):
    """The suspects of a model in its own map, against a better model of the same crystal."""
    result = full_check(next(folder.glob("model.*")), map=next(folder.glob("map.*")))
    reference, cases = full_check(next(folder.glob("reference.*"))), []
    theirs = {each: row for row, each in enumerate(reference.labels(reference.rows))}
    partner = np.array([theirs.get(each, -1) for each in result.labels(result.rows)])
    for row in np.flatnonzero(partner >= 0):
        if result.chances.sidechain[row] >= SUSPECT_FROM:
            truth = reference.assessment.torsions.scored[3:7, partner[row]]
            if np.isfinite(truth[0]):
                cases += side_chain_case(result, row, truth, folder.name, "rebuilt")
        window = np.arange(max(row - 3, 0), min(row + 3, len(partner)))
        if result.chances.peptide[row] >= SUSPECT_FROM / 2 and (partner[window] >= 0).all():
            alphas = (
                each.xyz[each.layout.anchors(rows)] for each, rows in ((reference, partner[window]), (result, window))
            )
            carbonyl, cis = carbonyl_of(reference, partner[row])
            cases += peptide_case(result, row, carbonyl @ superpose(*alphas).rotation, cis, folder.name, "rebuilt")
    return cases


def scrambled(folder):
    """Side chains given random torsions, and peptides turned over, in a map of the right ones; and as they were."""
    structure = gemmi.read_structure(str(next(folder.glob("model.*"))))
    structure.remove_hydrogens()
    right = full_check(structure, map=next(folder.glob("map.*")))
    assessment, random, xyz, cases = right.assessment, np.random.default_rng(0), right.xyz.copy(), []
    # Those that the screen doubts may not be right.
    sure = (right.chances.highest < 0.5) & (assessment.topology.altloc == "")
    rows = np.flatnonzero(sure & np.isfinite(right.chances.sidechain))[1::EVERY][:MOST]
    for row in rows:
        chain = side_chain(assessment.conformation, row)
        turns = random.uniform(-180, 180, (1, len(chain.chi))) * (np.arange(len(chain.chi)) < 4)
        xyz[chain.atoms] = chain.turn(turns)[0]
    spoilt = right.moved(xyz)
    for row in rows:
        for result in (spoilt, right):
            cases += side_chain_case(result, row, assessment.torsions.scored[3:7, row], folder.name, "scrambled")

    blind = right.with_map(None)
    for row in rows[::2]:
        if np.isfinite(right.chances.peptide[row]):
            cases += peptide_case(right, row, *carbonyl_of(right, row), folder.name, "scrambled")
    doubt = np.where(sure, np.nan_to_num(right.chances.peptide), 0)
    for row in np.argsort(-doubt)[: MOST // 16]:  # the flips that a builder is likeliest to make
        cases += peptide_case(right, row, *carbonyl_of(right, row), folder.name, "scrambled")
        if (trial := trial_of(blind, "peptide", row)) and len(trial.xyz) > 1:
            xyz = right.xyz.copy()
            xyz[trial.minimiser.restraints.region.moving] = trial.xyz[1]
            cases += peptide_case(right.moved(xyz), row, *carbonyl_of(right, row), folder.name, "scrambled")
    return cases


def table(cases, without_map):
    """The terms (cases, candidates, 7), padded; the merits that they add to, -inf in the padding; and which are right.

    Given the weights `without_map`, the terms count as far as the map has a say, and those make up the rest.
    """
    terms = np.zeros((len(cases), max(len(each.right) for each in cases), len(Evidence._fields)))
    merits, right = np.full(terms.shape[:2], -np.inf), np.zeros(terms.shape[:2], bool)
    for index, case in enumerate(cases):
        own, share = (index, slice(len(case.right))), 1 if without_map is None else case.shown
        terms[own], right[own] = share * case.evidence.terms(), case.right
        merits[own] = 0 if without_map is None else (1 - share) * case.evidence.terms() @ without_map
    return terms, merits, right


def chances_of(terms, merits, weights):
    merits = merits + terms @ weights
    odds = np.exp(merits - merits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def fitted(terms, merits, right):
    """By maximum likelihood. Where the truth is not listed, all that is known is that what is built is wrong."""
    right = np.where(right.any(axis=1)[:, None], right, np.arange(right.shape[1]) > 0)

    def cost(weights):
        chances = chances_of(terms, merits, weights)
        hit = (chances * right).sum(axis=1, keepdims=True)
        slope = np.einsum("nc,nct->t", chances * (right - hit) / (hit + 1e-3), terms)
        return weights @ weights / 2 - np.log(hit + 1e-3).sum(), weights - slope

    return minimize(cost, np.zeros(terms.shape[2]), jac=True).x


def report(cases, title, without_map=None):
    """Print how well weights do on cases that they were not fitted to, and return those fitted to all."""
    terms, merits, right = table(cases, without_map)
    entries, sorts = np.array([each.entry for each in cases]), np.array([each.sort for each in cases])
    folds = entries if len(set(entries)) < 30 else np.array([zlib.crc32(each.encode()) % 10 for each in entries])
    chances = np.zeros(right.shape)
    for fold in set(folds):
        out = folds == fold
        chances[out] = chances_of(terms[out], merits[out], fitted(terms[~out], merits[~out], right[~out]))
    first = 1 + chances[:, 1:].argmax(axis=1)
    cures, wrong, likeliest = right[np.arange(len(cases)), first], ~right[:, 0], chances[:, 1:].max(axis=1)
    for sort in sorted(set(sorts)):
        own = sorts == sort
        line = f"{title}, {sort}: first right for {cures[own & wrong].mean():.0%} of {(own & wrong).sum():,} mistakes"
        print(f"{line}, where {(1 - chances[own, 0]).sum():,.0f} were expected in {own.sum():,} suspects")
        for margin in MARGINS:
            made = own & (likeliest > margin * chances[:, 0])
            mended, spoiled = (made & wrong & cures).sum(), (made & ~wrong & ~cures).sum()
            print(f"    margin {margin}: {mended:,} mended, {spoiled:,} spoiled")
    return fitted(terms, merits, right)


def weights_of(cases, part):
    cases = [each for each in cases if each.part == part]
    without_map = report([each for each in cases if each.sort == "labelled"], f"{part}, no map")
    in_map = report([each for each in cases if each.sort != "labelled"], f"{part}, map", without_map)
    sets = {"no map": without_map, "map": in_map}
    return {
        name: dict(zip(Evidence._fields, (each.round(3) + 0.0).tolist(), strict=True)) for name, each in sets.items()
    }


def gathered(args):
    jobs = [job for folder in args.labelled for job in labelled_jobs(folder)[:: args.every]]
    sources = {
        labelled: jobs,
        rebuilt: sorted(path.parent for path in args.rebuilt.glob("*/reference.*")),
        scrambled: sorted(path.parent for path in args.maps.glob("*/map.*")),
    }
    return [case for work, items in sources.items() for cases in in_parallel(work, items, cores()) for case in cases]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--labelled", nargs="+", type=Path, required=True)
    parser.add_argument("--rebuilt", type=Path, required=True)
    parser.add_argument("--maps", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1, help="use only one labelled structure in this many")
    cases = gathered(parser.parse_args())
    weights = {part: weights_of(cases, part) for part in CANDIDATES}
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", "utf-8")
