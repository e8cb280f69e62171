"""A model bundle: a folder of two ONNX graphs, a tokenizer, a manifest and a model card."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, JsonValue, ValidationError

from turntag.errors import BundleError

FORMAT_VERSION = 1
DEFAULT_MODEL = "chat"

MANIFEST = "manifest.json"
CARD = "README.md"
ENCODER = "encoder.onnx"
HEAD = "head.onnx"
TOKENIZER = "tokenizer.json"

_PACKAGE = Path(__file__).parents[1]
# A wheel has the shipped bundles inside the package, and a checkout at its root.
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"


class Act(BaseModel, frozen=True):
    """One of a model's labels."""

    name: str
    description: str = ""
    tags: list[str] = Field(description="The corpus's own codes that this label stands for.")


class _Versioned(BaseModel, frozen=True):
    format_version: int = Field(ge=1)


class Manifest(_Versioned, frozen=True):
    """What a bundle takes and gives, and how it was made."""

    labels: list[Act] = Field(min_length=2)
    d1: int = Field(ge=0)
    d2: int = Field(ge=0)
    vector_size: int = Field(gt=0)
    files: dict[str, str] = Field(description="The SHA-256 of each graph and of the tokenizer.")
    description: str = ""
    data: str = ""
    licence: str = ""
    seed: int = 0
    recipe: dict[str, JsonValue] = {}
    scores: dict[str, dict[str, float]] = Field({}, description="By set, then by measure.")


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files have been read and checked."""

    name: str
    manifest: Manifest
    files: Mapping[str, bytes]

    @classmethod
    def open(cls, model: str | Path) -> Self:
        """Read the shipped bundle of this name, or else the one in this folder."""
        folder = _locate(model)
        try:
            manifest = _parse_manifest((folder / MANIFEST).read_bytes(), folder)
            files = {name: (folder / name).read_bytes() for name in (TOKENIZER, ENCODER, HEAD)}
        except OSError as error:
            raise BundleError(f"Cannot read {error.filename}: {error.strerror}.") from error
        for name, content in files.items():
            if checksum(content) != manifest.files.get(name):
                raise BundleError(f"{folder / name} is damaged: it does not match {MANIFEST}.")
        return cls(folder.absolute().name, manifest, files)

    @property
    def version(self) -> str:
        """A short name that changes whenever the answers can."""
        acts = [label.name for label in self.manifest.labels]
        return checksum(repr((sorted(self.manifest.files.items()), acts)).encode())[:6]

    @property
    def fingerprint(self) -> bytes:
        """Eight bytes that are equal between bundles whose vectors mean the same."""
        hashes = self.manifest.files[TOKENIZER] + self.manifest.files[ENCODER]
        return hashlib.sha256(hashes.encode()).digest()[:8]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def shipped_models() -> list[str]:
    """The names of the bundles that come with turntag, the default first."""
    names = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
    return sorted(names, key=lambda name: name != DEFAULT_MODEL)


def _locate(model: str | Path) -> Path:
    shipped = shipped_models()
    if isinstance(model, str) and model in shipped:
        return SHIPPED / model
    if not (isinstance(model, str | PathLike) and Path(model).is_dir()):
        raise BundleError(
            f"{str(model)!r} is neither a folder nor a shipped model ({', '.join(shipped)})."
        )
    return Path(model)


def _parse_manifest(content: bytes, folder: Path) -> Manifest:
    try:
        version = _Versioned.model_validate_json(content).format_version
        if version > FORMAT_VERSION:
            raise BundleError(
                f"{folder} has bundle format {version}, and this turntag reads up to "
                f"{FORMAT_VERSION}. Upgrade turntag."
            )
        return Manifest.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise BundleError(f"{folder / MANIFEST} is damaged: {cause}.") from error
