"""The official validator of Universal Dependencies."""

from udtools import Validator

_VALIDATOR = Validator(lang="ud", level=2, output=None)


def ud_faults(path):
    """The names of the level-1 and level-2 checks that a file fails."""
    state = _VALIDATOR.validate_files([str(path)])
    return sorted({incident.testid for incident in state.error_tracker if incident.is_error()})
