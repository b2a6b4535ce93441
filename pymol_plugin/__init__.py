"""PhiSiCal: colours residues by how likely their conformation is, says why, and offers better side chains.

Type `phisical_color` to begin, or `help phisical_color`.
"""

# Any PyMOL must be able to read this file, if only to be told why it is refused: so it is also Python 2, in ASCII.
import sys

_TOO_OLD = (
    " PhiSiCal was not loaded: it needs {}."
    " Use a newer PyMOL, such as the one that PhiSiCal's environment.yml installs with conda."
)


def __init_plugin__(app=None):  # type: ignore[no-untyped-def]
    """Register the commands and the menu. NumPy and the models load with the first command."""
    import pymol
    from pymol import cmd

    version, number = cmd.get_version()[:2]
    if number < 3.0:  # 2.5 crashes on a second state, and writes a PPM in place of a PNG
        need = "PyMOL 3.0 or later, and this is PyMOL " + version
    elif sys.version_info < (3, 10):  # noqa: UP036
        need = "Python 3.10 or later, and this PyMOL has Python {}.{}".format(*sys.version_info)
    else:
        from . import commands, wrappers

        commands.register()
        wrappers.keep_ncs()
        if _after_session not in pymol._session_restore_tasks:
            pymol._session_restore_tasks.append(_after_session)
        return

    def refuse(*arguments, **options):  # type: ignore[no-untyped-def]
        print(_TOO_OLD.format(need))

    # The line at start-up scrolls away, so the command that everyone tries first says it again.
    refuse()
    cmd.extend("phisical_color", refuse)


def _after_session(*arguments, **options):  # type: ignore[no-untyped-def]
    """A session that we coloured may be exported before any command of ours is run."""
    from pymol import cmd

    if any(name.endswith("|phisical") for name, _ in cmd.get_color_indices(all=1)):
        from .wrappers import export_own_colors

        export_own_colors()
    return True
