"""The errors that turntag raises. Each message is a sentence that names the cause.

TurntagError
    InvalidInputError     a text, file or option that cannot be used
    BundleError           a model that is missing, damaged or of a newer format
    SetupError            something that this installation or machine lacks
"""


class TurntagError(Exception):
    """The base of every error that turntag raises on purpose."""


class InvalidInputError(TurntagError, ValueError):
    """A text, file or option that cannot be used."""


class BundleError(TurntagError):
    """A model that is missing, damaged or of a newer format."""


class SetupError(TurntagError):
    """Something that this installation or machine lacks. The message gives the remedy."""
