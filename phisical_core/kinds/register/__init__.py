"""A stretch's sequence is out of step with its main chain."""

from ...mistakes import Kind
from .. import peptide
from .advice import (
    find_stretches,
    register_marker,
    register_names,
    register_sentences,
    register_sequences,
    register_shifts,
)
from .chance import NAME, VERSION, disturbed, examine, weigh
from .density import density_opinion

KIND = Kind(
    name=NAME,
    noun="register shift",
    subject="register",
    examine=examine,
    disturbed=disturbed,
    weigh=weigh,
    informed_by=(peptide.KIND,),
    find=find_stretches,
    names=register_names,
    sentences=register_sentences,
    marker=register_marker,
    fields={"register_shift": (int, register_shifts)},
    comparison=register_sequences,
    second_opinion=density_opinion,
    precedence=1,
    main_chain=True,
    version=VERSION,
    trainer=f"{__name__}.learning",
    labels={"shift": ()},
)
