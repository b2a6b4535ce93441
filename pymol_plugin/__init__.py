"""PhiSiCal: colours residues by how likely their conformation is, says why, and offers better side chains.

Type `phisical_color` to begin, or `help phisical_color`.
"""

# Any PyMOL must be able to read this file, if only to be told why it is refused: so it is also Python 2, in ASCII.
import sys

_TOO_OLD = (
    " PhiSiCal was not loaded: it needs Python 3.10 or later, and this PyMOL has Python {}.{}."
    " Use a newer PyMOL, such as the one that PhiSiCal's environment.yml installs with conda."
)


def __init_plugin__(app=None):  # type: ignore[no-untyped-def]
    """Register the commands and the menu. NumPy and the models load with the first command."""
    if sys.version_info >= (3, 10):  # noqa: UP036
        from . import commands

        commands.register()
        return

    from pymol import cmd

    def refuse(*arguments, **options):
        print(_TOO_OLD.format(*sys.version_info))

    # The line at start-up scrolls away, so the command that everyone tries first says it again.
    refuse()
    cmd.extend("phisical_color", refuse)
