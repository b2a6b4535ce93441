"""The checks. The default verdict is the worst of them: in a joint score, good angles would pay for a bad one.

A new check is one more entry in `CHECKS`. Its row field, viewer attribute, help and plot follow from that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from numpy.typing import NDArray

from ..mixtures import Query, parse_query
from . import chirality, eclipse
from .explain import query_sentences, query_view
from .subjects import Subjects, View


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    judges: str  # for help texts
    # A query; or a function from n subjects to their bits, low and high, shape (3, n), NaN where it has nothing to say.
    score: Query | Callable[[Subjects], NDArray]
    sentences: Callable[[Subjects], list[str]]  # for subjects of one residue type that it does not favor
    plot: Callable[[Subjects], View] | None  # for one subject
    reach: int = 0  # how many residues either way it looks, beyond the atoms of the residue's own torsions
    graded: bool = True  # false if it only ever fails a residue, and so has no bits worth a column or a query

    @property
    def query(self) -> Query | None:
        return self.score if isinstance(self.score, Query) else None


def query_check(name: str, query: Query, judges: str = "") -> Check:
    return Check(name, judges, query, partial(query_sentences, query), partial(query_view, name, query))


CHECKS = (
    query_check("peptide", parse_query("peptide"), "omega"),
    query_check("backbone", parse_query("backbone"), "phi and psi, given omega and whether a proline follows"),
    query_check("sidechain", parse_query("sidechain"), "chi1 to chi4, given phi and psi"),
    query_check("guanidinium", parse_query("guanidinium"), "chi5 of Arg"),
    Check("eclipse", "each staggered chi on its own", eclipse.score, eclipse.sentences, eclipse.view),
    Check(
        "chirality",
        "the hand of CA, and of CB in Thr and Ile",
        chirality.score,
        chirality.sentences,
        None,
        graded=False,
    ),
)
# Those that judge a side chain's angles.
SIDE_CHAIN_CHECKS = ("sidechain", "eclipse", "guanidinium")
