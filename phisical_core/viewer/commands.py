"""The commands of both viewers. Each is declared here, and nowhere else.

PyMOL's functions, help and completion come from this table, and so do ChimeraX's commands, metadata and help page. It
is read as PyMOL starts and as the bundle is built, so it imports nothing: it names what it needs, as `module:name`.
"""

from collections.abc import Callable
from enum import Enum, auto
from importlib import import_module
from typing import Any, NamedTuple


class ValueType(Enum):
    """What the user gives. An adapter parses it, and hands the action what the comment says."""

    SELECTION = auto()  # list[Target]; empty if none is given
    STRUCTURE = auto()  # list[Target] of whole structures, or a path where the viewer takes a file for one
    MAP = auto()  # an `OpenMap`, "auto", "none" or a `Path`
    STATE = auto()  # nothing: it chooses the state that the selection is read in
    STATES = auto()  # a state, or 0 for all of them
    CHOICE = auto()  # str, one of `choices`
    WORD = auto()  # str, for which `choices` are only hints
    TERMS = auto()  # str of torsions' names, which may have commas
    COLUMNS = auto()  # str with commas; the last argument that is given by position
    TEXT = auto()  # str, free even to have a "#"; the last argument that is given by position
    SWITCH = auto()  # bool
    COUNT = auto()  # int, from 1; the default stands for none
    LINE = auto()  # of a list of repairs: a `COUNT`, or "now"
    NUMBER = auto()  # float
    LEVEL = auto()  # a `NUMBER`, or "auto"
    FILE_TO_READ = auto()  # str
    FILE_TO_WRITE = auto()  # str
    FOLDER = auto()  # str


class Argument(NamedTuple):
    name: str  # of the action's parameter
    type: ValueType
    help: str
    default: Any = ""
    # Its name in each viewer, where that is not `name`; None where the viewer does without it.
    pymol: str | None = ""
    chimerax: str | None = ""
    required: bool = False
    positional: bool = False  # ChimeraX takes it without its name, as it does a selection and all that is required
    choices: str = ""  # `module:name` of the words to complete it with

    def words(self) -> list[str]:
        return [word.replace(" ", "_") for word in _load(self.choices)] if self.choices else []


class Command(NamedTuple):
    """`phisical_NAME` in PyMOL and `phisical NAME` in ChimeraX. In its help, `name` in backquotes is a command."""

    name: str
    action: str  # `module:name` of a function of the `Inspector` and the arguments; its result is the command's
    synopsis: str
    help: str  # paragraphs
    arguments: tuple[Argument, ...] = ()
    pymol_examples: tuple[str, ...] = ()
    chimerax_examples: tuple[str, ...] = ()

    def arguments_in(self, viewer: str) -> dict[str, Argument]:
        """Those of "pymol" or "chimerax", in order, by their names there."""
        named = ((getattr(each, viewer), each) for each in self.arguments)
        return {name or each.name: each for name, each in named if name is not None}

    def load_action(self) -> Callable[..., Any]:
        return _load(self.action)

    def run(self, inspector: Any, values: dict[str, Any]) -> Any:
        """`values` are parsed, and by the arguments' own names. Those that are left out take their defaults."""
        defaults: dict[str, Any] = {
            each.name: [] if each.type in (ValueType.SELECTION, ValueType.STRUCTURE) else each.default
            for each in self.arguments
            if each.type not in (ValueType.STATE, ValueType.STATES)
        }
        with inspector.running_command():
            return self.load_action()(inspector, **defaults | values)


def _load(reference: str) -> Any:
    module, name = reference.split(":")
    return getattr(import_module(module, __package__), name)


def _selection(help: str, default: str = "") -> Argument:
    return Argument("targets", ValueType.SELECTION, help, default, pymol="selection", chimerax="atoms")


def _output(help: str, pymol: str = "filename") -> Argument:
    return Argument("path", ValueType.FILE_TO_WRITE, help, pymol=pymol, chimerax="save_file")


def _query(help: str) -> Argument:
    return Argument("query", ValueType.TERMS, help, choices=".actions:SOME_QUERIES")


_REPORT_FILE = _output("a file to save it in, ending in .txt, .json, .csv or .html")
_ON = Argument("on", ValueType.SWITCH, "on or off; by default on", True, chimerax="switch", positional=True)
_ONLY = Argument(
    "only",
    ValueType.WORD,
    "what to visit from now on: all (the default: named mistakes and outliers), problems (the allowed too), mistakes, "
    "new (after `compare`), changes (after `mend`), outlier, allowed, borderline, reviewed, later, unconfident (in a "
    "prediction) or no_density (with a map)",
    choices=".filters:FILTERS",
)
_ORDER = Argument(
    "order",
    ValueType.CHOICE,
    "the order from now on, which is the table's: worst (the default), residue (along the chain), verdict, chance, "
    "bits, fit, b or check",
    choices=".filters:ORDERS",
)
_COPIES = Argument(
    "copies",
    ValueType.SWITCH,
    "off leaves out the copies of the chain that are built alike there, until another residue is in hand",
    None,
)

_TABLE = (
    Command(
        "color",
        ".actions:color",
        "Color residues by how likely their conformation is",
        """Colours residues by how likely their torsion angles are, in bits of compression: red outlier (below -4),
        yellow allowed, blue favored (from 0), grey unscored. A magenta halo marks a named mistake, with where a flipped
        C=O belongs. A violet bead marks a borderline residue, whose category flips under a small perturbation.

        Makes the selections phisical_mistake, phisical_outlier, phisical_allowed and phisical_borderline. `clear` gives
        your own colours back.""",
        (
            _selection("atoms, whose whole residues are coloured; by default all", "all"),
            Argument(
                "mode",
                ValueType.CHOICE,
                "category (the default); compression, a continuous scale of bits; mistakes, the chance of one; or "
                "ensemble, the share of states or frames in which a residue is an outlier or a mistake",
                "category",
                positional=True,
                choices="..palette:MODES",
            ),
            _query(
                "TERMS or TERMS|GIVEN, joined with commas or plus signs, from omega, phi, psi, chi1 to chi5, chi, "
                "joint and (given only) prepro; or one check: peptide, backbone, sidechain, guanidinium or eclipse. "
                "By default, the worst of the checks"
            ),
            Argument("step", ValueType.NUMBER, "the perturbation, in degrees; by default 2.5", 2.5),
            Argument("state", ValueType.STATE, "the state to score; by default the one shown", -1, chimerax=None),
            Argument("quiet", ValueType.SWITCH, "leaves out the summary", False),
        ),
        ("chain A, compression", "all, query=chi|phi,psi"),
        ("/A mode compression", "query chi|phi,psi"),
    ),
    Command(
        "clear",
        ".actions:clear",
        "Restore the colors from before PhiSiCal",
        """Gives structures their own colours, display and clipping back, and removes our markers and meshes. It also
        works on their copies, and in a session that was saved coloured. Marks are kept.""",
        (_selection("atoms of the structures; by default all", "all"),),
    ),
    Command(
        "report",
        ".actions:report",
        "Summarize, or save every residue's scores",
        """Shows a summary, the worst problems and a block for a paper, or saves every residue's row. The shares are not
        MolProbity's, and do not belong in a paper's Table 1 under that name.""",
        (
            _selection("atoms of the residues; by default all", "all"),
            _REPORT_FILE,
            _query("as in `color`; by default as the structure is coloured"),
            Argument("step", ValueType.NUMBER, "as in `color`; by default as the structure is coloured", None),
            Argument("state", ValueType.STATES, "a state, or 0 for all; by default the one shown", -1, chimerax=None),
        ),
        ("chain A", "round2.html"),
        ("/A", "saveFile round2.html"),
    ),
    Command(
        "inspect",
        ".actions:inspect",
        "Show why a residue got its verdict",
        """Goes to a residue and opens the panel, which shows why it got its verdict and then follows your clicks; or
        saves its plots. In the panel's plots the wheel zooms, dragging pans and a double click resets.""",
        (
            _selection("the worst residue in it is shown; by default the one in hand, else the worst of all"),
            _output("a file to save the plots in, ending in .png, .svg or .pdf", pymol="png"),
            Argument(
                "plot",
                ValueType.TERMS,
                "what to save: why (the default), all, carbonyl, a check's name, or a pair such as chi1+chi2",
                "why",
            ),
            Argument("given", ValueType.SWITCH, "saves pairs given the other angles, not marginally", False),
            Argument("view", ValueType.SWITCH, "whether the view goes there; by default, unless saving", None),
        ),
    ),
    Command(
        "next",
        ".actions:go_to_next",
        "Go to the next problem, named mistakes first",
        """Goes to the next problem: by default the named mistakes, and then the outliers, worst first.
        A repair that is likelier than what is built, and does no harm, is shown as a ghost. Marked residues are passed
        over, and a stretch that needs rebuilding comes once, as do copies that are built alike. Another model, state or
        filter starts again from the first. The next step, or `clear`, gives the display back.""",
        (_ONLY, _ORDER),
        ("order=residue", "problems"),
        ("order residue", "only problems"),
    ),
    Command(
        "previous",
        ".actions:go_to_previous",
        "Go to the previous problem",
        "Steps back through the residues that `next` goes to.",
        (_ONLY, _ORDER),
    ),
    Command(
        "live",
        ".actions:switch_live",
        "Score again as atoms move",
        """Keeps colours, markers, selections and the panel up to date as you edit. If nothing is coloured yet, it
        colours everything. Closing the panel turns it off.""",
        (_ON,),
    ),
    Command(
        "suggest",
        ".actions:suggest",
        "List, preview or apply repairs of a residue",
        """Lists repairs of one residue, the likeliest first, with any harm that each would do, and says which to apply.
        Each is refined with its neighbours, in the map if there is one. An outlier can be real: look before you apply
        one.""",
        (
            _selection("one residue; by default the one in hand"),
            Argument("apply", ValueType.LINE, "moves the atoms to that suggestion; now tidies what is built", 0),
            Argument("preview", ValueType.LINE, "shows that suggestion, or now, as a ghost, and moves nothing", 0),
            Argument(
                "part",
                ValueType.CHOICE,
                "sidechain; peptide, for the one before the residue; or nqh, to flip an Asn, Gln or His. By default "
                "the side chain of a residue that you name, and otherwise the part that is at fault",
                choices=".actions:REPAIRED_PARTS",
            ),
            _COPIES,
        ),
        ("A/11/, preview=1", "apply=1"),
        ("/A:11 preview 1", "apply 1"),
    ),
    Command(
        "mend",
        ".mending:mend",
        "Make every clear repair, and list them to review",
        """Makes every repair that is likelier than what is built by a clear margin and does no harm, in the map if one
        is in use. Marked residues are left alone. No atom moves until all is worked out, so Cancel loses nothing, and
        one `undo` takes it all back.

        `next` then goes through the changes, with the old conformation as a brown ghost, and through what was
        declined. Look at each, and refine: fewer named mistakes are no proof of a better model.""",
        (
            _selection("atoms of the residues; by default the structure in hand, else the one shown"),
            _output("a file to save the list in, ending in .txt, .json or .csv"),
            _COPIES._replace(help="off mends each copy of a chain by itself", default=True),
        ),
        ("chain A", "filename=changes.csv"),
        ("/A", "saveFile changes.csv"),
    ),
    Command(
        "undo",
        ".actions:undo",
        "Take back the last repair",
        """Takes back the last repair exactly, or all that one command has made, whatever came after. Repeat it to go
        further. If the atoms around a repair have changed shape, it says so and moves nothing; the next call takes back
        the others of that command, or else goes on to the one before.""",
        (
            _selection("takes back only their last repairs; from under later ones, by refining them into place"),
            Argument("change", ValueType.COUNT, "takes back only the change with this number, of the last `mend`", 0),
        ),
    ),
    Command(
        "save",
        ".saving:save",
        "Save a structure as its own file, with only what changed",
        """Writes the file that a structure came from with only what has changed: repairs and your own edits. Unlike the
        viewer's own save it keeps the links, TLS groups and all else that refinement needs. Cis records follow the
        peptides, and a structure that has been superposed is saved in the frame of its file.""",
        (
            Argument(
                "path",
                ValueType.FILE_TO_WRITE,
                "the file, ending in .pdb or .cif, with or without .gz",
                pymol="filename",
                chimerax="file",
                required=True,
            ),
            Argument(
                "structure",
                ValueType.STRUCTURE,
                "what to save; by default the one in hand, else the one shown",
                pymol="object",
                positional=True,
            ),
            Argument(
                "like",
                ValueType.FILE_TO_READ,
                "the file that it came from; by default the one that the viewer knows, or that bears its name",
            ),
            Argument("overwrite", ValueType.SWITCH, "lets it replace the file that it came from", False),
        ),
        ("mended.pdb", "mended.cif, round1, refine/round1_001.cif"),
        ("mended.pdb", "mended.cif #1 like refine/round1_001.cif"),
    ),
    Command(
        "map",
        ".actions:use_map",
        "Choose the map that residues are fitted in",
        """Chooses the map that residues are judged in and repairs are fitted to. Until you choose, the one open map
        that shows the model is used. With no argument, says which is in use. A CCP4, MRC, MTZ or structure-factor
        mmCIF file can be read where the viewer's Python has gemmi.""",
        (
            Argument("which", ValueType.MAP, "an open map, auto or none", None, pymol="name"),
            Argument("file", ValueType.FILE_TO_READ, "a file of a map, or of its coefficients", pymol=None),
            Argument(
                "labels",
                ValueType.COLUMNS,
                "the file's columns, as AMPLITUDE,PHASE[,WEIGHT]; by default the 2mFo-DFc coefficients of REFMAC, "
                "Phenix, BUSTER or the wwPDB",
            ),
        ),
        ("refined.mtz", "refined.mtz, labels=FP,PHIB,FOM"),
        ("#2", "file refined.mtz labels FP,PHIB,FOM"),
    ),
    Command(
        "mesh",
        ".actions:switch_mesh",
        "Switch the mesh around the residue in hand, or set its level",
        """Switches the mesh around the residue in hand, or sets its contour level, and says what that is. It is blue
        for the map, and green and red for a difference map. Alt and the wheel in the view set the level too. It lasts
        from residue to residue, and in saved sessions. Your own meshes and levels are never touched.""",
        (
            _ON,
            Argument(
                "level",
                ValueType.LEVEL,
                "in sigma for a crystal's map, and in the map's own values for a box or a masked one, as in cryo-EM; "
                "or auto, which follows the density of each residue's main chain",
                None,
            ),
            Argument("difference", ValueType.LEVEL, "the level of a difference map, in sigma; auto is 3", None),
        ),
        ("level=1.5", "level=auto, difference=2.5", "off"),
        ("level 1.5", "level auto difference 2.5", "off"),
    ),
    Command(
        "mark",
        ".rounds:mark",
        "Mark residues as real, or to fix later",
        """Marks residues as looked at, and real. They keep their verdicts, but lose their markers, and `next` passes
        them over. A mark reaches later rounds of the model, and lapses when its residue's angles change.

        A mark for later says "wrong, fix it elsewhere". `next` and `mend` pass that residue over too, but it stays a
        problem in every count and report, and in the list for Coot.""",
        (
            _selection("atoms of the residues; by default the one in hand"),
            Argument("comment", ValueType.TEXT, "what to keep with the mark", None),
            Argument("remove", ValueType.SWITCH, "takes the marks off", False),
            _COPIES,
            Argument("later", ValueType.SWITCH, "marks them as wrong, to fix later, and not as real", False),
        ),
        ('A/368/, comment="cis, and clear in the map"', 'later=1, comment="rebuild the loop"'),
        ('/A:368 comment "cis, and clear in the map"', 'later true comment "rebuild the loop"'),
    ),
    Command(
        "marks",
        ".rounds:manage_marks",
        "List, load, save or clear the marks",
        "Lists the marks; or clears, loads and saves them, in that order. They are saved with the session too.",
        (
            Argument("load", ValueType.FILE_TO_READ, "a file whose marks are added"),
            Argument("save", ValueType.FILE_TO_WRITE, "a file that the marks are added to", chimerax="save_file"),
            Argument("clear", ValueType.SWITCH, "first forgets the present marks", False),
        ),
    ),
    Command(
        "compare",
        ".actions:compare",
        "Compare two rounds of a model",
        """Says which outliers and mistakes are fixed, are new or remain from one round to the next. If any are new,
        `next` then visits those.""",
        (
            Argument("before", ValueType.STRUCTURE, "the earlier structure", required=True),
            Argument("after", ValueType.STRUCTURE, "the later one; by default the one shown", positional=True),
            _REPORT_FILE,
        ),
        ("round1, round2", "round1.pdb"),
        ("#1 #2",),
    ),
    Command(
        "predicted",
        ".actions:say_predicted",
        "Say whether the B column is a prediction's pLDDT",
        """In a prediction, residues under pLDDT 70 keep their colours, but are not named as mistakes or mended, and
        `next` visits them only when told "unconfident". A prediction is recognised by its values: this overrules that,
        until `clear`.""",
        (
            Argument("answer", ValueType.CHOICE, "yes, no or auto", required=True, choices=".actions:PREDICTED"),
            _selection("atoms of the structures; by default those shown"),
        ),
        ("no", "yes, ranked_0"),
        ("no", "yes #1"),
    ),
    Command(
        "models",
        ".actions:use_models",
        "Use another folder of models",
        'Scores with a folder of models from the program "phisical train".',
        (Argument("folder", ValueType.FOLDER, "the folder; by default the shipped models", positional=True),),
    ),
)
COMMANDS = {command.name: command for command in _TABLE}
