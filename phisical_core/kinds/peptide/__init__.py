"""The peptide before a residue is flipped, or has cis and trans exchanged."""

from ...mistakes import Kind
from .advice import MAIN_CHAIN_CHECKS, peptide_causes, peptide_marker, peptide_names, peptide_sentences
from .chance import NAME, VERSION, disturbed, examine, weigh
from .repairs import peptide_repairs

KIND = Kind(
    name=NAME,
    noun="peptide",
    subject="peptide before it",
    examine=examine,
    disturbed=disturbed,
    weigh=weigh,
    names=peptide_names,
    sentences=peptide_sentences,
    marker=peptide_marker,
    main_chain=True,
    checks=MAIN_CHAIN_CHECKS,
    causes=peptide_causes,
    repairs=peptide_repairs,
    version=VERSION,
    trainer=f"{__name__}.learning",
    labels={NAME: ("right", "flipped", "isomer")},
)
