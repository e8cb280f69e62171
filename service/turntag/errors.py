"""The errors that turntag raises. Each message is a sentence that names the cause.

TurntagError
    InvalidInputError            a text, file, request or option that cannot be used
        TooLargeError
        ColumnError
    BundleError                  a model that is missing, damaged or of a newer format
    SetupError                   something that this installation or machine lacks
    UnauthorizedError
    ForbiddenOriginError
    NotFoundError
        UnknownModelError
        UnknownConversationError
    MethodNotAllowedError
    RequestTimeoutError
    ConflictError                nothing was stored
        IndexMismatchError
        DuplicateUtteranceError
    UnavailableError             worth another try
        OverloadedError
        StoreFullError
        StoreUnavailableError
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar


class TurntagError(Exception):
    """The base of every error that turntag raises on purpose."""

    code: ClassVar[str] = "internal_error"
    status: ClassVar[int] = 500

    def to_json(self) -> dict[str, Any]:
        """The error as a server reports it."""
        return {"code": self.code, "detail": str(self)}

    @staticmethod
    def from_json(report: Mapping[str, Any]) -> "TurntagError":
        """The error that a server reported. An unknown code gives the base class."""
        kind = error_kinds().get(report.get("code", ""), TurntagError)
        error = kind(report.get("detail", "The server gave no cause."))
        if isinstance(error, ConflictError):
            error.index, error.next_index = report.get("index"), report.get("next_index")
        return error


class InvalidInputError(TurntagError, ValueError):
    """A text, file, request or option that cannot be used."""

    code = "invalid_input"
    status = 422


class TooLargeError(InvalidInputError):
    """A request that is past a limit on size."""

    code = "too_large"
    status = 413


class ColumnError(InvalidInputError):
    """No column of a table fits a `role`, or several do. The user can name one of `columns`."""

    def __init__(self, detail: str, *, role: str = "text", columns: Sequence[str] = ()) -> None:
        super().__init__(detail)
        self.role = role
        self.columns = list(columns)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"role": self.role, "columns": self.columns}


class BundleError(TurntagError):
    """A model that is missing, damaged or of a newer format."""


class SetupError(TurntagError):
    """Something that this installation or machine lacks. The message gives the remedy."""


class UnauthorizedError(TurntagError):
    """The API key is missing or wrong."""

    code = "unauthorized"
    status = 401


class ForbiddenOriginError(TurntagError):
    """A web page from another origin called a server that has no API keys."""

    code = "forbidden_origin"
    status = 403


class NotFoundError(TurntagError):
    """No route has this path."""

    code = "not_found"
    status = 404


class UnknownModelError(NotFoundError):
    """No model of this name is loaded."""

    code = "unknown_model"


class UnknownConversationError(NotFoundError):
    """The conversation never began, has expired or was deleted."""

    code = "unknown_conversation"


class MethodNotAllowedError(TurntagError):
    """The route does not take this method."""

    code = "method_not_allowed"
    status = 405


class RequestTimeoutError(TurntagError):
    """The rest of the request did not come in time. Nothing was stored."""

    code = "request_timeout"
    status = 408


class ConflictError(TurntagError):
    """The utterance does not fit the conversation's state, and was not stored."""

    status = 409

    def __init__(
        self, detail: str, *, index: int | None = None, next_index: int | None = None
    ) -> None:
        super().__init__(detail)
        self.index = index
        self.next_index = next_index

    def to_json(self) -> dict[str, Any]:
        place = {"index": self.index, "next_index": self.next_index}
        return super().to_json() | {name: at for name, at in place.items() if at is not None}


class IndexMismatchError(ConflictError):
    """`expected_index` is not the conversation's `next_index`."""

    code = "index_mismatch"


class DuplicateUtteranceError(ConflictError):
    """The `utterance_id` was stored before, at `index`, and its answer cannot be repeated."""

    code = "duplicate_utterance"


class UnavailableError(TurntagError):
    """The server cannot answer now. The same request may succeed later."""

    code = "unavailable"
    status = 503

    def __init__(self, detail: str, *, one_conversation: bool = False) -> None:
        super().__init__(detail)
        self.one_conversation = one_conversation
        """Whether the store refuses this conversation alone, and still takes others."""


class OverloadedError(UnavailableError):
    """Too much work is waiting. Nothing was stored."""

    code = "overloaded"


class StoreFullError(UnavailableError):
    """The store has no room. Nothing was stored."""

    code = "store_full"


class StoreUnavailableError(UnavailableError):
    """Redis failed or did not answer in time. The utterance may have been stored."""

    code = "store_unavailable"


def error_kinds() -> dict[str, type[TurntagError]]:
    """Each code that a server can report, with its class."""

    def family(kind: type[TurntagError]) -> Iterator[type[TurntagError]]:
        yield kind
        for child in kind.__subclasses__():
            yield from family(child)

    return {kind.code: kind for kind in family(TurntagError) if "code" in vars(kind)}
