"""Writing files so that nothing is lost: not to an interruption, and not to a slip in the output's name."""

import gzip
import io
import os
import re
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from .errors import PhisicalError

PathLike = str | os.PathLike[str]

# All formats of coordinates, whether we read them or not.
STRUCTURE_SUFFIX = r"pdb\d*|ent|cif|mmcif|pdbx|pqr|pdbqt|mmtf|bcif|gro|g96|crd|mol2|mae|maegz|pdbml"
_MAP_SUFFIX = r"map|mrc|mrcs|ccp4|mtz|dsn6|brix|omap|xplor"
_PROTECTED_NAME = re.compile(rf"\.(?:{STRUCTURE_SUFFIX}|{_MAP_SUFFIX})(?:\.(?:gz|bz2|xz|zst|z))?$", re.IGNORECASE)
_PROTECTED_CONTENT = re.compile(
    rb"^[ \t]*(?:(?:ATOM|HETATM)[ \t\d][^,\n]+?(?:[ \t]*-?\d+\.\d+){3}|_atom_site\.|_entry\.id\s|HEADER {4}|CRYST1 )"
    rb"|\AMTZ |\A[\s\S]{208}MAP ",
    re.MULTILINE,
)
MARKS_FORMAT = "phisical-marks"
_MARKS_CONTENT = re.compile(rf'"format"\s*:\s*"{MARKS_FORMAT}"'.encode())
_LOCK_EXPIRES = 10.0  # s. An update takes milliseconds, so whoever holds a lock this long has died.
_OTHER_PACKING = (".bz2", ".xz", ".zst", ".zip")


def suffix_of(path: PathLike) -> str:
    """The suffix that tells a file's format, in lower case: ".csv" for both a.csv and a.csv.gz."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


@contextmanager
def unpacking(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for reading, gzipped or not."""
    with open(path, "rb") as file:
        yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Whether both exist and are one file, by whatever names and links."""
    paths = [*map(os.path.expanduser, (first, second))]
    return all(map(os.path.exists, paths)) and os.path.samefile(*paths)


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), is_model: bool = False, is_marks: bool = False
) -> None:
    """Raise `PhisicalError` if `path` must not be replaced: it is read-only, a structure, a map, marks or an input.

    An output that `is_model` may take the place of another structure, and one that `is_marks` that of marks.
    """
    target = os.path.expanduser(path)
    if _descriptor(target) is not None or not os.path.isfile(target):
        return
    if any(is_same_file(other, target) for other in inputs):
        raise PhisicalError(f"{path} is an input: the output will not replace it")
    if not is_model and _is_structure_or_map(target):
        raise PhisicalError(f"{path} is a structure or map file: the output will not replace it")
    if not is_marks and _MARKS_CONTENT.search(_beginning(target)):
        raise PhisicalError(f"{path} is a file of marks: the output will not replace it")
    # The mode counts too, since root has access to everything.
    if not (os.access(target, os.W_OK) and os.stat(target).st_mode & 0o222):
        raise PhisicalError(f"cannot write {path}: it is read-only")


def check_destination(path: PathLike, inputs: Iterable[PathLike] = (), is_model: bool = False) -> None:
    """`check_output`, and that a file can be made there: for work that is long, and would be lost."""
    check_output(path, inputs, is_model)
    target = os.path.realpath(os.path.expanduser(path))
    if os.path.isdir(target):
        raise PhisicalError(f"cannot write {path}: it is a folder")
    if os.path.isfile(target) or not os.path.exists(target):
        with _as_one_line(path):
            scratch = _scratch_for(Path(target))
            scratch.touch()
            scratch.unlink()


@contextmanager
def writing(path: PathLike, is_model: bool = False, is_marks: bool = False) -> Iterator[BinaryIO]:
    """Open an output that a user has named. It is gzipped if its name ends in .gz.

    A file is replaced as by `replacing`. A name such as /dev/stdout is written where that stream stands.
    """
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_PACKING:
        raise PhisicalError(f"cannot write {path}: end its name in .gz to compress it")
    with _as_one_line(path), ExitStack() as stack:
        # Opening such a name anew would empty a file that the shell is appending to.
        descriptor = _descriptor(os.path.expanduser(path))
        place = stack.enter_context(replacing(path, is_model, is_marks)) if descriptor is None else os.dup(descriptor)
        file: Any = stack.enter_context(open(place, "wb"))
        if suffix == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        yield file


@contextmanager
def writing_text(path: PathLike) -> Iterator[TextIO]:
    """`writing`, for UTF-8 text."""
    with writing(path) as file, io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        yield text


@contextmanager
def replacing(path: PathLike, is_model: bool = False, is_marks: bool = False) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended without an error.

    It gets the permissions of the file that it replaces. What `check_output` refuses is never replaced.
    """
    target = Path(os.path.expanduser(path))
    with _as_one_line(path):
        check_output(path, is_model=is_model, is_marks=is_marks)
        if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
            yield target
            return
        real = Path(os.path.realpath(target))  # a link should stay one
        scratch = _scratch_for(real)
        try:
            if real.exists():
                _create_like(scratch, real.stat())
            yield scratch
            os.replace(scratch, real)
        finally:
            scratch.unlink(missing_ok=True)


def has_content(path: PathLike) -> bool:
    """Whether it is an ordinary file, and not empty."""
    target = os.path.expanduser(path)
    return _descriptor(target) is None and os.path.isfile(target) and os.path.getsize(target) > 0


@contextmanager
def locking(path: PathLike) -> Iterator[None]:
    """Take turns with other programs that read `path` and then replace it.

    The lock is a file beside it, which unlike `flock` works on Windows and on network drives.
    """
    target = Path(os.path.expanduser(path))
    if _descriptor(str(target)) is not None or (target.exists() and not target.is_file()):
        yield
        return
    real = Path(os.path.realpath(target))
    lock, first_seen = real.with_name(f".{real.name[-50:]}.lock"), dict[int, float]()
    with _as_one_line(path):
        while True:
            with suppress(FileExistsError):
                lock.touch(exist_ok=False)
                break
            with suppress(FileNotFoundError):  # by our own clock, as a file server's may differ
                if time.monotonic() - first_seen.setdefault(lock.stat().st_mtime_ns, time.monotonic()) > _LOCK_EXPIRES:
                    lock.unlink()
            time.sleep(0.01)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


@contextmanager
def _as_one_line(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PhisicalError(f"cannot write {path}: {error.strerror or error}") from None


def _scratch_for(path: Path) -> Path:
    return path.with_name(f".{os.getpid()}.{path.name[-50:]}")


def _create_like(path: Path, status: os.stat_result) -> None:
    path.touch(0o600)
    if hasattr(os, "chown"):
        # Only root may give a file away, but any member may keep its group.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):  # some file systems have no modes
        path.chmod(stat.S_IMODE(status.st_mode))


def _descriptor(path: str) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for, through any links."""
    for _ in range(40):  # as many as the system follows
        folder, name = os.path.split(path)
        if name.isdecimal() and re.fullmatch(rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", os.path.realpath(folder)):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _is_structure_or_map(path: str) -> bool:
    if _PROTECTED_NAME.search(path) or _PROTECTED_NAME.search(os.path.realpath(path)):
        return True
    return bool(_PROTECTED_CONTENT.search(_beginning(path)))


def _beginning(path: str) -> bytes:
    with suppress(OSError, EOFError, zlib.error), unpacking(path) as file:
        return file.read(1 << 20)
    return b""
