"""What residues are judged by."""

import math
from dataclasses import dataclass, field

from ..errors import PhisicalError
from ..files import PathLike
from ..mixtures import DEFAULT_STEP, ModelSet, Query, load_models, parse_query
from .checks import CHECKS, Check, query_check

MAX_STEP = 30.0


@dataclass(frozen=True)
class Criteria:
    checks: dict[str, Check] = field(compare=False)  # by name; they follow from the query
    step: float  # the perturbation, in degrees
    models: ModelSet
    query: str | None = None  # what the user asked for, spelled in full; None under the default checks


def make_criteria(
    query: str | Query | None = None, step: float | str = DEFAULT_STEP, models: PathLike | ModelSet | None = None
) -> Criteria:
    """Validate a user's choices. `query` is a query or the name of a check; without one, all the checks apply."""
    try:
        degrees = float(step)
    except (TypeError, ValueError):
        degrees = math.nan
    if not 0 <= degrees <= MAX_STEP:
        raise PhisicalError(f"step must be from 0 to {MAX_STEP:g} degrees, not {step!r}")
    if not query:
        return Criteria({check.name: check for check in CHECKS}, degrees, load_models(models))
    check = next((each for each in CHECKS if each.graded and each.name == str(query).strip().lower()), None)
    if check is None:
        asked = parse_query(query)
        check = next((each for each in CHECKS if each.query == asked), None) or query_check(str(asked), asked)
    return Criteria({check.name: check}, degrees, load_models(models), str(check.query or check.name))
