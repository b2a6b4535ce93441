"""No output loses a user's file, and no failure looks like a verdict."""

import gzip
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.cli import check, main
from phisical_core.reading import find_structures
from phisical_core.reports.formats import save_results
from phisical_core.result import full_check
from phisical_core.workers import in_parallel

from support.peptides import cif_text, peptide

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, /dev/full and fork")
WRITERS = {"check model.pdb": ".csv", "sample ALA": ".csv", "plot model.pdb A:11": ".png"}


@pytest.fixture(autouse=True)
def _beside_the_model(model_file, monkeypatch):
    monkeypatch.chdir(model_file.parent)


def shell(command):
    # Buffered, as for most users, so that short output fails only when it is flushed.
    line = f"PYTHONUNBUFFERED= {shlex.quote(sys.executable)} -m phisical_core {command}"
    return subprocess.run(line, shell=True, capture_output=True, text=True)


def test_standard_output_by_name_is_appended_to():
    Path("log").write_text("earlier\n")
    assert shell("check model.pdb -o /dev/stdout >> log").returncode == 0
    assert Path("log").read_text().startswith("earlier\nmodel.pdb: ")


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
@pytest.mark.parametrize("command", WRITERS)
def test_an_open_file_by_name_is_appended_to(command, folder):
    name = f"out{WRITERS[command]}"
    assert main([*command.split(), "-o", name]) == 0
    with open("log", "ab", buffering=0) as log:
        log.write(b"earlier")
        os.symlink(f"{folder}/{log.fileno()}", f"link-{name}")
        assert main([*command.split(), "-o", f"link-{name}"]) == 0
    assert Path("log").read_bytes() == b"earlier" + Path(name).read_bytes()


@pytest.mark.parametrize("command", WRITERS)
def test_gz_is_gzipped_and_a_replaced_file_keeps_its_mode(command):
    plain = Path(f"out{WRITERS[command]}")
    plain.touch()
    plain.chmod(0o640)
    assert [main([*command.split(), "-o", name]) for name in (plain.name, f"{plain}.gz")] == [0, 0]
    assert gzip.decompress(Path(f"{plain}.gz").read_bytes()) == plain.read_bytes() != b""
    assert plain.stat().st_mode & 0o777 == 0o640


PRECIOUS = {
    "pdb": lambda: Path("model.pdb").read_bytes(),
    "gzipped mmCIF": lambda: gzip.compress(cif_text(peptide()).encode()),
    "map": lambda: bytes(208) + b"MAP " + bytes(900),
    "MTZ": lambda: b"MTZ " + bytes(99),
}


@pytest.mark.parametrize("kind", PRECIOUS)
def test_a_structure_or_map_is_never_replaced_whatever_its_name(kind, capsys):
    content = PRECIOUS[kind]()
    for command, suffix in WRITERS.items():
        Path(f"a{suffix}").write_bytes(content)
        assert main([*command.split(), "-o", f"a{suffix}"]) == 2
        assert "structure or map" in capsys.readouterr().err
    with pytest.raises(pc.PhisicalError, match="structure or map"):
        save_results([full_check("model.pdb")], "a.csv")
    assert Path("a.csv").read_bytes() == Path("a.png").read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "mode", "words"),
    [
        ("sample ALA -o a.mmtf", 0o644, "structure or map"),
        ("sample ALA -o a.csv", 0o444, "read-only"),
        ("sample ALA -o a.csv.bz2", 0o644, ".gz"),
        ("sample ALA --models . -o ALA.json", 0o644, "is an input"),
        ("check model.pdb ./a.txt -o a.txt", 0o644, "is an input"),
    ],
)
def test_other_files_that_stay(arguments, mode, words, capsys):
    path = Path(arguments.split()[-1])
    path.write_text("mine")
    path.chmod(mode)
    assert main(arguments.split()) == 2
    assert words in capsys.readouterr().err
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    "command",
    [
        "check model.pdb --fail-on-outliers > /dev/full",
        "check model.pdb -f json -o /dev/full",
        "--help > /dev/full",
        "sample ALA > /dev/full",
        "sample ALA -n 9000 > /dev/full",
    ],
)
def test_a_full_disk_is_one_line(command):
    done = shell(command)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert line.endswith("No space left on device")


def test_an_error_that_cannot_be_shown_keeps_its_exit_code():
    assert shell("check absent.pdb 2> /dev/full").returncode == 2


def test_a_latin_1_file_name_is_spelled_out():
    name = shutil.copy("model.pdb", os.fsdecode(b"mod\xe8le.pdb"))
    for report in ("a.txt", "a.csv", "a.json", "a.html"):
        assert main(["check", name, "-o", report]) == 0
        assert "udce8le.pdb" in Path(report).read_text("utf-8")
    assert json.loads(Path("a.json").read_text())["structures"][0]["source"].isascii()
    assert [main(["plot", name, *rest]) for rest in (["-o", "a.pdf"], ["A:11", "-o", "a.svg"])] == [0, 0]


def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("failure", "words"),
    [(kill_self, "killed"), (lambda: bytearray(1 << 60), "out of memory"), (lambda: 1 / 0, "ZeroDivisionError")],
)
def test_a_batch_outlives_any_failure_of_one_file(monkeypatch, capsys, failure, words, jobs):
    names = [shutil.copy("model.pdb", f"{letter}.pdb") for letter in "abcde"]
    read = check.read_atoms
    monkeypatch.setattr(check, "read_atoms", lambda path: failure() if path == "b.pdb" else read(path))
    assert main(["check", *names, "--fail-on-outliers", "-j", jobs, "-o", "all.json"]) == 2
    sources = [each["source"] for each in json.loads(Path("all.json").read_text())["structures"]]
    assert sources == ["a.pdb", "c.pdb", "d.pdb", "e.pdb"]
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("phisical: b.pdb: ")
    assert words in line


def killed_the_first_time(number):
    if number == 3 and not os.path.exists("tried"):
        Path("tried").touch()
        kill_self()
    return number


def test_work_that_was_killed_for_anothers_memory_is_done_again():
    assert list(in_parallel(killed_the_first_time, range(40), 2, lambda number: None)) == list(range(40))


def meet(seen, place):
    """Whether the other worker's mark comes to be seen in this one's array."""
    seen[place], deadline = 1, time.monotonic() + 30
    while not seen[1 - place].any() and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(seen[1 - place].any())


def test_spawned_workers_share_one_copy_of_a_large_array(spawning):
    seen = np.zeros((64, 64, 64), order="F")  # as a map is read
    assert list(in_parallel(partial(meet, seen), [0, 1], 2)) == [True, True]


def test_an_unexpected_error_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(check, "run", lambda args: {}["key"])
    assert main(["check", "model.pdb"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "unexpected KeyError" in line


def test_a_search_follows_links_once_and_says_what_it_skipped():
    for name in ("top/own/a.pdb", "far/b.cif.gz", "far/c.mmtf", "top/d.pdb.bz2", "top/e.gro", "top/notes.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    links = {"alias": "own", "best.pdb": "own/a.pdb", "linked": "../far", "own/loop": "..", "up": "..", "gone": "no"}
    for name, target in links.items():
        os.symlink(target, f"top/{name}")
    said = []
    assert find_structures(["top", "far"], said.append) == ["top/linked/b.cif.gz", "top/own/a.pdb"]
    assert "(1 .pdb.bz2, 1 .gro, 1 .mmtf), such as top/d.pdb.bz2" in said[0]
    assert said[1] == "top/gone: skipped a link that leads nowhere"


def test_a_folder_that_cannot_be_opened_is_an_error(monkeypatch, capsys):
    def refusing(function):  # modes do not stop root
        def refuse(path):
            if os.path.basename(path) == "closed":
                raise PermissionError(13, "Permission denied")
            return function(path)

        return refuse

    os.mkdir("closed")
    for name in ("scandir", "listdir"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    assert main(["check", "."]) == 2
    output = capsys.readouterr()
    assert "model.pdb: 21 of 21" in output.out
    assert output.err == "phisical: closed: Permission denied\n"
