"""Query parameters. An unknown one is refused, or `?modle=swda` would get the default model."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams

from turntag.errors import InvalidInputError
from turntag.serving.messages import MAX_NAME


class ModelQuery(BaseModel, extra="forbid"):
    """What every route that labels or names a conversation takes."""

    model: str | None = Field(None, description="Without it, the default model.")


@lru_cache(maxsize=32)
def model_name(query: bytes) -> str | None:
    """For the routes whose parameters FastAPI does not read."""
    try:
        return ModelQuery.model_validate(dict(QueryParams(query))).model
    except ValidationError as error:
        raise bad_parameter(error.errors()[0]) from None


def bad_parameter(problem: Mapping[str, Any]) -> InvalidInputError:
    """Say what pydantic found."""
    name = str(problem["loc"][-1])[:MAX_NAME]
    if problem["type"] == "extra_forbidden":
        return InvalidInputError(f"This route has no query parameter `{name}`.")
    return InvalidInputError(f"`{name}` is not valid: {problem['msg']}.")
