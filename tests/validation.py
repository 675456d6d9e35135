"""The official validator of Universal Dependencies."""

from udtools import Validator


def ud_faults(path):
    """The names of the level-1 and level-2 checks that a file fails."""
    state = Validator(lang="ud", level=2, output=None, max_store=0).validate_files([str(path)])
    return sorted({incident.testid for incident in state.error_tracker if incident.is_error()})
