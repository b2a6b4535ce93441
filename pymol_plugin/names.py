"""The names that we give to things. One that the user has taken is passed over: `phisical_x`, then `phisical2_x`."""

import itertools
import re
import uuid
from collections.abc import Container

# A leading underscore hides a name from the object list, and the hexadecimal part keeps it from being anyone else's.
HIDDEN = re.compile(r"_phisical_[0-9a-f]{32}(_.+)?")
_PUBLIC = re.compile(r"phisical\d*(?:_(.+))?")


def hidden(purpose: str) -> str:
    """The same in every session."""
    return f"_phisical_5d0c7e41b9a2463f8e17c3a6f40b92d8_{purpose}"


def unique() -> str:
    return f"_phisical_{uuid.uuid4().hex}"


def free(role: str, taken: Container[str]) -> str:
    """The first public name for a role that is not among `taken`. Those are in lower case, as PyMOL ignores it."""
    candidates = (f"phisical{number if number > 1 else ''}{role and '_'}{role}" for number in itertools.count(1))
    return next(name for name in candidates if name.lower() not in taken)


def role_of(name: str) -> str | None:
    """The role for which `free` could have given a name."""
    match = _PUBLIC.fullmatch(name)
    return match and (match[1] or "")
