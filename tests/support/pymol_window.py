"""The real PyMOL inside this process: with its window on a private X server where there is one, else without."""

import atexit
import os
import shutil
import subprocess
import time


def start():
    """PyMOL's main window, or None. A process can do this once."""
    import pymol

    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pymol.cmd.get_version()  # starts it
        return None
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1500x950x24", "-nolisten", "tcp", "-terminate"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    atexit.register(server.stdout.close)
    os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")

    from pmg_qt import pymol_qt_gui

    # Everything starts as usual, but the caller turns the event loop.
    def keep(application):
        pymol_qt_gui.application = application

    pymol_qt_gui.PyMOLApplication.exec = pymol_qt_gui.PyMOLApplication.exec_ = keep
    pymol.launch(["pymol", "-qk"])
    window = pymol_qt_gui.window
    window.initializePlugins()
    window.setGeometry(0, 0, 1500, 950)
    run_for(0.5)
    return window


def run_for(seconds):
    from pymol.Qt import QtCore

    loop = QtCore.QEventLoop()
    QtCore.QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def run_until(condition, patience=20):
    """Turn the event loop until the condition holds, and say whether it did."""
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            return False
        run_for(0.02)
    return True


def click(widget, x, y, button=1):
    """A real click, through the X server. Buttons 4 and 5 are the wheel."""
    from pymol.Qt import QtCore

    spot = widget.mapToGlobal(QtCore.QPoint(round(x), round(y)))
    for action in (["mousemove", str(spot.x()), str(spot.y())], ["click", str(button)]):
        subprocess.run(["xdotool", *action], check=True)
        run_for(0.05)


def screenshot(window, path):
    run_for(0.6)
    window.screen().grabWindow(0).save(str(path))
