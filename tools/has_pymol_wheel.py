"""For the Makefile: print "yes" if pip can install a PyMOL that works in this Python.

These are the markers of the `pymol` extra, and the version of glibc, which a marker cannot test.
"""

import platform
import sys

library, version = platform.libc_ver()
glibc = tuple(map(int, version.split(".")[:2])) if library == "glibc" else ()
if platform.machine() == "x86_64" and glibc >= (2, 35) and (3, 10) <= sys.version_info[:2] <= (3, 13):
    print("yes")
