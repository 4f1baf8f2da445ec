"""How kernsel tells of trouble."""

import warnings


class Error(Exception):
    """A failure. Its `code` names one of C++'s `ErrorCode`, such as `bad_file` or `no_solution`."""

    def __init__(self, message: str, code: str = "invalid_value") -> None:
        super().__init__(message)
        self.code = code


class TuningWarning(UserWarning):
    """Tuning went wrong in a way that does not keep a kernel from running."""


def warn(message: str) -> None:
    warnings.warn(message, TuningWarning, stacklevel=2)
