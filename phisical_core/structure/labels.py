"""What identifies a residue, and a row, to a user."""

from typing import NamedTuple


class ResidueKey(NamedTuple):
    """A place in a chain. It outlasts a mutation, a change of conformer or state, and a reload."""

    segment: str
    chain: str
    number: int
    icode: str


class Label(NamedTuple):
    """One conformer of one residue of one model."""

    model: int
    segment: str
    chain: str
    number: int
    icode: str
    altloc: str
    residue: str

    @property
    def key(self) -> ResidueKey:
        return ResidueKey(self.segment, self.chain, self.number, self.icode)

    def __str__(self) -> str:
        return self._text(":".join(part for part in (self.segment, self.chain) if part))

    def _text(self, molecule: str) -> str:
        place = " ".join(part for part in (self.residue, molecule, f"{self.number}{self.icode}") if part)
        return f"{place} alt {self.altloc}" if self.altloc else place


class ChainLabel(Label):
    """In a structure whose chains say it all, the segment goes unspoken."""

    def __str__(self) -> str:
        return self._text(self.chain)
