"""From verdict to repair: rotamer names, why a residue is unlikely, and which side chains would be better."""

from .suggest import CAUTION, Suggestion, suggest

__all__ = ["CAUTION", "Suggestion", "suggest"]
