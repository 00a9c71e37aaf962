"""The limits on a spec's size. YAML's aliases can make a few lines stand for billions of values."""

from audit import limits
from audit.errors import InputError


class ValueCounter:
    """Counts the values met on one walk through a spec, and stops the walk at the limits."""

    def __init__(self) -> None:
        self._values = 0

    def count(self, depth: int) -> None:
        """Count one value, which lies `depth` levels down."""
        self._values += 1
        if self._values > limits.SPEC_VALUES or depth > limits.SPEC_DEPTH:
            raise too_large()


def too_large() -> InputError:
    """Make the error for a spec that is over the limits."""
    return InputError(f"The spec is over the limit of {limits.SPEC_DEPTH} levels or {limits.SPEC_VALUES:,} values.")
