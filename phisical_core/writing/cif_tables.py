"""The tables of an mmCIF file, edited where they stand in its bytes. gemmi would lay the whole file out anew."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

NULLS = ("?", ".")
# What may begin a category or a block, and the text fields within which nothing does.
_LANDMARK = re.compile(rb"\n(?:;(?s:.*?)\n;|[ \t]*((?i:loop_|data_)|_[^\s.]*))")
_TOKEN = re.compile(rb"""(?<=\n);(?s:.*?)\n;|#.*|'.*?'(?=\s)|".*?"(?=\s)|\S+""")
_TAGS = re.compile(rb"(?i:\s*loop_)((?:\s+(?:_\S+|#.*))*)")
_BARE = re.compile(r"(?!(?i:data_|loop_|save_|stop_|global_))[^\s_#$'\"\[\];][^\s'\"]*")
_AT_ONCE = 1 << 18  # bytes, to stay in the cache

Edit = tuple[int, int, bytes]  # from, to, and what takes their place


class Table:
    """One category, as a loop or as pairs. Tags are in lower case and without the category; values are unquoted."""

    def __init__(self, document: "Document", start: int, end: int, prefix: str) -> None:
        self._document, self._start, self._end, self._prefix = document, start, end, prefix
        self._changed: dict[int, dict[int, str]] = defaultdict(dict)
        self._inserted: dict[int, list[list[str]]] = defaultdict(list)
        self.dropped: set[int] = set()

    @cached_property
    def _loop(self) -> re.Match[bytes] | None:
        return _TAGS.match(self._document.plain, self._start, self._end)

    @cached_property
    def _spelled(self) -> list[str]:
        """The tags as the file has them."""
        plain = self._document.plain
        if self._loop:
            return [word.decode("latin-1") for word in _TOKEN.findall(self._loop[1] + b" ") if word[:1] == b"_"]
        return [plain[start:end].decode("latin-1") for start, end in self._tokens[::2].tolist()]

    @cached_property
    def tags(self) -> dict[str, int]:
        return {tag.partition(".")[2].lower(): column for column, tag in enumerate(self._spelled)}

    @cached_property
    def _tokens(self) -> NDArray:
        return _split(self._document.plain, self._loop.end() if self._loop else self._start, self._end)

    @cached_property
    def _spans(self) -> NDArray:
        """Where each value starts and ends, shape (rows, columns, 2)."""
        tokens = self._tokens if self._loop else self._tokens[1::2]
        if not self._spelled or len(tokens) % len(self._spelled):
            raise ValueError(f"truncated or damaged mmCIF: the values of {self._prefix} do not fill its rows")
        return tokens.reshape(-1, len(self._spelled), 2)

    def __len__(self) -> int:
        return len(self._spans)

    def rows(self) -> list[int]:
        return [row for row in range(len(self)) if row not in self.dropped]

    def column(self, *tags: str) -> NDArray | None:
        """The values that were read, as bytes, under the first of these tags that there is. Null ones are empty."""
        column = next((self.tags[tag] for tag in tags if tag in self.tags), None)
        if column is None:
            return None
        data = np.frombuffer(self._document.plain, np.uint8)
        # One pair at a time, as one wide number: picking columns out of so large a table is most of the time.
        starts, ends = self._spans.view(np.int64)[:, column].copy().view(np.int32).T.astype(np.intp, order="C")
        first = data.take(starts)
        quoted = (first == ord("'")) | (first == ord('"'))
        lengths = (ends - starts - 2 * quoted) * ((ends - starts > 1) | (first != ord("?")) & (first != ord(".")))
        starts, width = starts + quoted, max(int(lengths.max(initial=0)), 1)
        letters = np.empty((width, len(starts)), np.uint8)
        for place in range(width):
            letters[place] = data.take(starts + place, mode="clip") * (lengths > place)
        return np.ascontiguousarray(letters.T).view(f"S{width}").ravel()

    def get(self, row: int, tag: str | None) -> str:
        """Empty if it is null, or if there is no such column."""
        if tag not in self.tags:
            return ""
        token = self._token(row, self.tags[tag])
        if token[0] == ";":
            return token[1:-1].strip()
        return token[1:-1] if token[0] in "'\"" else "" if token in NULLS else token

    def record(self, row: int) -> dict[str, str]:
        return {tag: self.get(row, tag) for tag in self.tags}

    def set(self, row: int, tag: str | None, value: str) -> None:
        """Nothing happens if there is no such column."""
        if tag in self.tags and value != self.get(row, tag):
            self._changed[row][self.tags[tag]] = _quoted(value, tag)

    def replace_where(self, key: str, keys: Collection[str], tag: str, value: str) -> None:
        """Set a value in all rows, the inserted ones too, that have one of `keys` under the tag `key`."""
        if (column := self.column(key)) is not None and tag in self.tags:
            for row in np.flatnonzero(np.isin(column, [each.encode() for each in keys])).tolist():
                self.set(row, tag, value)
            for tokens in (each for rows in self._inserted.values() for each in rows if each[self.tags[key]] in keys):
                tokens[self.tags[tag]] = value

    def insert(self, after: int, values: Mapping[str, str], like: int | None = None) -> None:
        """A new row, with nulls or the values of the row `like` in the other columns. -1 stands for the start."""
        tokens = [
            _quoted(values.get(tag, ""), tag) if tag in values or like is None else self._token(like, column)
            for tag, column in self.tags.items()
        ]
        self._inserted[after].append(tokens)

    def edits(self) -> Iterator[Edit]:
        if not (self._changed or self._inserted or self.dropped):
            return
        plain, end_of_line = self._document.plain, self._document.line_end
        whole = self._start, self._line_after(int(self._tokens[-1, 1]) if len(self._tokens) else self._end - 1)
        if len(self.dropped) == len(self) and not self._inserted:
            yield *whole, b""
            return
        if self._inserted and not (self._loop and len(self)):
            rows = [[self._token(row, column) for column in self.tags.values()] for row in self.rows()]
            rows += [each for after in sorted(self._inserted) for each in self._inserted[after]]
            yield *whole, self._document.encoded(as_loop(self._spelled, rows))
            return
        for row, values in self._changed.items():
            for column, token in values.items() if row not in self.dropped else ():
                start, end = self._spans[row, column].tolist()
                # The blanks after a value take up a change in its length, so that columns stay in line.
                stop = end
                while plain[stop : stop + 2] == b"  " and stop - start < len(token):
                    stop += 1
                token = f"\n{token}" if token[0] == ";" and plain[start - 1] != ord("\n") else token
                yield start, stop, self._document.encoded(token.ljust(0 if "\n" in token else stop - start))
        for row in self.dropped:
            yield self._line_before(int(self._spans[row, 0, 0])), self._line_after(int(self._spans[row, -1, 1])), b""
        for after, rows in self._inserted.items():
            starts = self._spans[max(after, 0), :, 0]
            widths = [*(np.diff(starts) - 1).clip(0, 12).tolist(), 0]
            place = self._line_before(int(starts[0])) if after < 0 else self._line_after(int(self._spans[after, -1, 1]))
            text = self._document.encoded("".join(_as_line([*map(str.ljust, row, widths)]) for row in rows))
            is_open = place > len(self._document.data) or plain[place - 1] != ord("\n")
            yield place, place, end_of_line * is_open + text

    def _token(self, row: int, column: int) -> str:
        if row in self._changed and column in self._changed[row]:
            return self._changed[row][column]
        start, end = self._spans[row, column].tolist()
        return self._document.plain[start:end].decode("utf-8", "surrogateescape")

    def _line_before(self, place: int) -> int:
        """The start of the line, if there are only blanks from there."""
        start = self._document.plain.rfind(b"\n", 0, place) + 1
        return place if self._document.plain[start:place].strip() else start

    def _line_after(self, place: int) -> int:
        """The start of the next line, if there are only blanks up to there."""
        end = self._document.plain.find(b"\n", place) + 1
        return place if self._document.plain[place:end].strip() else end


class Document:
    """`blocks` hold the tables by their categories, in lower case and without the underscore."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.line_end = found[0] if (found := re.search(rb"\r\n?|\n", data)) else b"\n"
        # Each byte keeps its place, and the file ends in a line break.
        plain = data + b"\n"
        if b"\r" in plain:
            plain = plain.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
        if not plain.isascii():
            plain = plain.replace("\xa0".encode(), b"  ").replace("\ufeff".encode(), b"   ")
        self.plain = plain
        self.blocks: list[dict[str, Table]] = []
        self._additions: list[Edit] = []
        marks: list[tuple[int, bytes]] = []
        for found in _LANDMARK.finditer(b"\n" + plain):
            if word := (found[1] or b"").lower():
                if marks and marks[-1][1] == b"loop_":
                    marks[-1] = marks[-1][0], word
                elif not marks or word != marks[-1][1] or word == b"data_":
                    same_line = re.match(rb"[ \t]+(_[^\s.]*)", plain[found.end() - 1 : found.end() + 99])
                    marks.append((found.start(), same_line[1].lower() if word == b"loop_" and same_line else word))
        for (start, word), end in zip(marks, [*(start for start, _ in marks[1:]), len(plain)], strict=True):
            if word == b"data_" or not self.blocks:
                self.blocks.append({})
            if word[:1] == b"_":
                name = word.decode("latin-1")
                self.blocks[-1].setdefault(name[1:], Table(self, start, end, name))

    def add_loop(self, before: Table, tags: list[str], rows: list[list[str]]) -> None:
        tokens = [[_quoted(value, tag) for value, tag in zip(row, tags, strict=True)] for row in rows]
        self._additions.append((before._start, before._start, self.encoded(as_loop(tags, tokens) + "#\n")))

    def encoded(self, text: str) -> bytes:
        return text.encode("utf-8", "surrogateescape").replace(b"\n", self.line_end)

    def joined(self) -> bytes:
        edits = [edit for block in self.blocks for table in block.values() for edit in table.edits()]
        pieces: list[bytes] = []
        done = 0
        for start, end, text in sorted(self._additions + edits, key=lambda edit: edit[:2]):
            pieces += self.data[done:start], text
            done = end
        return b"".join([*pieces, self.data[done:]])


def as_loop(tags: list[str], rows: list[list[str]]) -> str:
    return "".join(["loop_\n", *(f"{tag}\n" for tag in tags), *map(_as_line, rows)])


def _as_line(tokens: list[str]) -> str:
    line = " ".join(f"\n{token.rstrip()}\n" if token[0] == ";" else token for token in tokens)
    return line.strip("\n") + "\n"


def _quoted(value: str, tag: str) -> str:
    if not value:
        return "." if tag.endswith(("alt_id", "label_seq_id")) else "?"
    if _BARE.fullmatch(value) and value not in NULLS:
        return value
    if "\n" in value or ('"' in value and "'" in value):
        return f";{value}\n;"
    return f"'{value}'" if '"' in value else f'"{value}"'


def _split(plain: bytes, start: int, end: int) -> NDArray:
    """Where each value or tag starts and ends, shape (tokens, 2)."""
    data, pieces, done = np.frombuffer(plain, np.uint8), [np.empty(0, np.int32)], start
    while done < end:
        stop = plain.find(b"\n", done + _AT_ONCE, end) + 1 or end
        edges = np.flatnonzero(np.diff(data[done:stop] > ord(" "), prepend=False, append=False))
        pieces.append(np.add(edges, done, dtype=np.int32))
        done = stop
    spans = np.concatenate(pieces).reshape(-1, 2)
    first = np.concatenate([data.take(each[::2]) for each in pieces])
    odd = np.flatnonzero((first <= ord("'")) | (first == ord(";")))
    lengths, first = spans[odd, 1] - spans[odd, 0], first[odd]
    is_rule = (first == ord("#")) & (odd >= len(spans) - np.arange(len(odd), 0, -1)) & (lengths == 1)
    is_whole = (first != ord("#")) & (first != ord(";")) & (data[spans[odd, 1] - 1] == first) & (lengths > 1)
    # Blanks part the values of nearly every large table, and NumPy finds those ten times as fast.
    if (is_rule | is_whole).all():
        return spans[: len(spans) - is_rule.sum()]
    found = [each.span() for each in _TOKEN.finditer(plain, start, end) if each[0][:1] != b"#"]
    return np.array(found, np.int32).reshape(-1, 2)
