"""The amide of an Asn or a Gln, or the ring of a His, is turned over. Its density looks the same either way."""

from ...mistakes import Kind
from .advice import find_flips, flip_marker, flip_names, flip_sentences
from .chance import NAME, VERSION, examine, weigh
from .contacts import disturbed
from .repairs import flip_repairs

KIND = Kind(
    name=NAME,
    noun="Asn/Gln/His flip",
    subject="end group",
    examine=examine,
    disturbed=disturbed,
    weigh=weigh,
    has_prior=False,
    find=find_flips,
    names=flip_names,
    sentences=flip_sentences,
    marker=flip_marker,
    flat_group=True,
    precedence=-1,  # no atom is out of its density, so Next comes to these after the other mistakes
    repairs=flip_repairs,
    version=VERSION,
    trainer=f"{__name__}.learning",
    labels={"turned": ("0", "1"), "weight": ()},
)
