"""The guard in front of every command that needs the `train` extra."""

from importlib.util import find_spec

from turntag.errors import SetupError

_TRAINING_MODULES = ("torch", "onnx", "huggingface_hub", "safetensors", "matplotlib")


def require_training(*modules: str) -> None:
    """Check that these modules are installed, or else all that training needs."""
    for module in modules or _TRAINING_MODULES:
        if find_spec(module) is None:
            raise SetupError(
                f"This needs {module}, from the `train` extra. "
                "In turntag's checkout, run `pip install '.[train]'`."
            )
