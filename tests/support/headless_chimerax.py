"""A real ChimeraX 1.7.1 session without a window, from its makers' PyPI wheel.

That wheel has no working top-level package, no headless interface and no metadata for its bundles. This module
supplies the three and changes nothing in it. Bundles that are installed beside it are found by the real toolshed.
"""

import importlib
import sys
import types
from pathlib import Path

from tools.chimerax_wheel import make_importable

STRUCTURE = {"category": "Molecular structure", "encoding": "utf-8"}


def file_format(name, described, opening=None, saving=None):
    providers = {f"data formats/{name}": described, f"save command/{name}": saving or {}}
    return {"providers": providers if opening is None else {**providers, f"open command/{name}": opening}}


# What the missing metadata would say, by package, in the order of starting. Nothing that fetches is listed.
BUNDLES = {
    "core": {},
    "geometry": {},
    "graphics": {},
    "data_formats": {"manager": "data formats"},
    "open_command": {"manager": "open command", "commands": ["open"]},
    "save_command": {"manager": "save command", "commands": ["save"]},
    "toolbar": {"manager": "toolbar"},
    "atomic": {"initialize": True, "commands": ["combine"]},
    "std_commands": {},
    "core_formats": file_format(
        "ChimeraX session",
        {"category": "Session", "nicknames": "session", "suffixes": ".cxs"},
        opening={"want_path": "true"},
        saving={"compression_okay": "false"},
    ),
    "pdb": file_format("PDB", {**STRUCTURE, "nicknames": "pdb", "suffixes": ".pdb,.ent"}, opening={}),
    "mmcif": file_format("mmCIF", {**STRUCTURE, "nicknames": "mmcif", "suffixes": ".cif"}, {"want_path": "true"}),
    "image_formats": file_format(
        "Portable Network Graphics", {"category": "Image", "nicknames": "png", "suffixes": ".png"}
    ),
    "bond_rot": {"initialize": True, "commands": ["torsion"]},
    "dist_monitor": {"initialize": True, "commands": ["distance"]},
    "rotamers": {"manager": "rotamers"},
    "dunbrack_rotamer_lib": {"providers": {"rotamers/Dunbrack": {"description": "Dunbrack"}}},
    "swap_res": {"commands": ["swapaa"]},
    "label": {"initialize": True, "commands": ["label", "2dlabels"]},
    "color_key": {"commands": ["key"]},
    "dssp": {"commands": ["dssp"]},
    "surface": {"initialize": True, "commands": ["surface"]},
    "map": {
        "commands": ["volume", "molmap"],
        **file_format(
            "MRC density map",
            {"category": "Volume data", "nicknames": "mrc", "suffixes": ".mrc,.ccp4"},
            opening={"want_path": "true", "batch": "true"},
        ),
    },
    "map_data": {},
    "mouse_modes": {"initialize": True},
}


class Windowless:
    is_gui = False
    has_graphics = False

    def __init__(self, session):
        self._session = session

    def thread_safe(self, function, *args, **kwargs):
        function(*args, **kwargs)

    def initialize_offscreen_rendering(self):
        from chimerax.graphics import OffScreenRenderingContext
        from Qt.QtWidgets import QApplication

        # Qt draws the text of the colour key.
        self.application = QApplication.instance() or QApplication(["chimerax", "-platform", "offscreen"])
        self._session.main_view.initialize_rendering(OffScreenRenderingContext())
        self.has_graphics = True


def start(home, without=None):
    """The one session of this process, and the list that its log goes to, as (level, HTML or text).

    `without` names an installed bundle to leave out.
    """
    make_importable(home)
    import chimerax.core

    chimerax.core.nogui = sys.modules["chimerax.core.nogui"] = types.ModuleType("chimerax.core.nogui")
    chimerax.core.nogui.UI = Windowless
    from chimerax.core import attributes, core_settings, fetch, session, tools, toolshed, undo

    fetch.fetch_file = fetch.retrieve_url = _refuse_download
    started = session.Session("ChimeraX", offscreen_rendering=True)
    messages = _capture_log(started)
    core_settings.init(started)
    session.register_misc_commands(started)
    attributes.RegAttrManager(started)
    toolshed.init(started.logger, check_available=False, check_remote=False, rebuild_cache=True, session=started)
    started.toolshed = toolshed.get_toolshed()
    if without:
        started.toolshed._installed_bundle_info.remove(started.toolshed.find_bundle(without, started.logger))
    for position, (package, facts) in enumerate(BUNDLES.items()):
        _announce(started, position, package, facts)
    started.toolshed.bootstrap_bundles(started, False)
    started.tools, started.undo = tools.Tools(started, first=True), undo.Undo(started, first=True)

    importlib.import_module("chimerax.std_commands").register_commands(started)
    for package in ("atomic", "std_commands"):
        importlib.import_module(f"chimerax.{package}.selectors").register_selectors(started.logger)
    return started, messages


def next_frame(session):
    """What the window's frame loop would do."""
    from chimerax.atomic import check_for_changes

    session.triggers.activate_trigger("new frame", None)
    check_for_changes(session)
    session.triggers.activate_trigger("graphics update", None)


def mouse_modes(session):
    """The window's table of bindings. A session can have one."""
    from unittest import mock

    from chimerax.mouse_modes import MouseModes

    with mock.patch("chimerax.mouse_modes.trackpad.MultitouchTrackpad"):  # it needs the window
        return MouseModes(session)


def _refuse_download(*args, **kwargs):
    from chimerax.core.errors import UserError

    raise UserError("no downloads here")


def _capture_log(session):
    from chimerax.core.logger import HtmlLog

    messages = []

    class Captured(HtmlLog):
        def log(self, level, message, image_info, is_html):
            messages.append((self.LEVEL_DESCRIPTS[level], message))
            return True

        def status(self, *args):
            return True

    session.captured_log = Captured()  # the logger holds it only weakly
    session.logger.add_log(session.captured_log)
    return messages


def _announce(session, position, package, facts):
    from chimerax.core.toolshed.info import BundleInfo, CommandInfo

    root = Path(sys.modules["chimerax"].__path__[0])
    packages = [("chimerax", *init.parent.relative_to(root).parts) for init in (root / package).rglob("__init__.py")]
    info = BundleInfo(
        "ChimeraX-" + package.title().replace("_", ""),
        True,
        version="1.7.1",
        api_package_name=f"chimerax.{package}",
        packages=packages,
        session_versions=range(1, 4),
        custom_init=facts.get("initialize", False),
        managers={facts["manager"]: {}} if "manager" in facts else {},
        providers=facts.get("providers", {}),
    )
    info.commands = [CommandInfo(name, ["General"], name) for name in facts.get("commands", ())]
    session.toolshed._installed_bundle_info.insert(position, info)
    session.toolshed._installed_packages.update(dict.fromkeys(packages, info))
    info.register(session.logger)
