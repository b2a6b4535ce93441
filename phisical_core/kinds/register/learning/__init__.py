"""How its weights are learnt. Only `phisical learn` imports this."""

from .calibration import learn

__all__ = ["learn"]
