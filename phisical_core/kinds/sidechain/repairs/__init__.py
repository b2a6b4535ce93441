"""Better conformations for a side chain. Nothing here moves an atom."""

from ....maps import MapFit
from ....mistakes import Chances
from ....repair import Repairs
from ....verdicts import Assessment
from ..chance import NAME
from .suggest import side_chain_repairs


def sidechain_repairs(assessment: Assessment, chances: Chances, row: int, fit: MapFit | None) -> Repairs:
    return side_chain_repairs(assessment, row, fit, chances[NAME][row])
