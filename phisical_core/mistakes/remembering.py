"""What is worked out once for a topology or a conformation, and goes when that does."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Value = TypeVar("Value")


def remembered(work: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """Like `functools.cache`, but it keeps no argument alive. The value must not refer to the argument."""
    known: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(work)
    def recall(owner: Owner) -> Value:
        if owner not in known:
            known[owner] = work(owner)
        return known[owner]

    return recall
