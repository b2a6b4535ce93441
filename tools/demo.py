"""`make demo`: run by PyMOL, it colours a toxin that PyMOL ships."""

import pymol
from pymol import cmd

cmd.load("$PYMOL_DATA/demo/1tii.pdb")
cmd.hide("nonbonded")
cmd.orient()
cmd.phisical_color()
cmd.show("sticks", "phisical_outlier and (sidechain or name CA)")
if pymol.invocation.options.no_gui:
    cmd.phisical_report()
    cmd.phisical_png("demo.png", 1200, 900, ray=1)
else:
    cmd.phisical_inspect()
    cmd.orient("1tii")  # the whole of it first: Next goes to the problems
    cmd.phisical_live()
