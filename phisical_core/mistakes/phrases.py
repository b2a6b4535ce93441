"""How a chance is put into words."""


def in_ten(chance: float) -> str:
    """A chance as a builder would say it: "9 in 10". It never claims certainty, either way."""
    return "under 1 in 10" if chance < 0.05 else f"{min(int(10 * chance + 0.5), 9)} in 10"
