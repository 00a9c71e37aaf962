"""How a zero is written in a finding's evidence."""


def plain_zero(value: float) -> float:
    """Return the value, with 0.0 and -0.0 as 0, which is how released results store these figures."""
    return 0 if value == 0 else value
