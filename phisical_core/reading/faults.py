"""Why a file is refused."""

NOT_A_STRUCTURE = "not a PDB or mmCIF structure in plain text (ASCII or UTF-8)"
CUT = "truncated: the file ends in the middle of this line"


class LineError(ValueError):
    """A line that cannot be read without guessing. `index` counts from 0, and the message from 1."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"line {index + 1}: {cause}")
        self.index = index
