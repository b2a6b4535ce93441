"""A side chain is in the wrong rotamer, or is built backwards."""

from ...mistakes import Kind
from ...verdicts import SIDE_CHAIN_CHECKS
from .advice import sidechain_marker, sidechain_names, sidechain_sentences
from .chance import NAME, VERSION, disturbed, examine, weigh
from .repairs import sidechain_repairs

KIND = Kind(
    name=NAME,
    noun="side chain",
    subject="side chain",
    examine=examine,
    disturbed=disturbed,
    weigh=weigh,
    names=sidechain_names,
    sentences=sidechain_sentences,
    marker=sidechain_marker,
    checks=SIDE_CHAIN_CHECKS,
    repairs=sidechain_repairs,
    version=VERSION,
    trainer=f"{__name__}.learning",
    labels={NAME: ("right", "wrong"), "true_chi1": (), "true_chi2": ()},
)
