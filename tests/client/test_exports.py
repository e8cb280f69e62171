"""What `import turntag` offers, and what it loads."""

import subprocess
import sys

import pytest

import turntag

EXPORTS = [
    "Alternative",
    "AsyncClient",
    "Client",
    "Label",
    "Reply",
    "Segment",
    "Tagger",
    "TurntagError",
    "create_app",
]


def test_the_export_list():
    assert turntag.__all__ == EXPORTS
    assert [getattr(turntag, name).__name__ for name in EXPORTS] == EXPORTS
    assert set(EXPORTS) <= set(dir(turntag))
    assert not hasattr(turntag, "Missing")


@pytest.mark.parametrize(
    ("use", "needed", "unneeded"),
    [
        (
            "Client()",
            "httptools",
            {"numpy", "onnxruntime", "tokenizers", "torch", "fastapi", "redis"},
        ),
        ("Tagger.load().label(['hi'])", "onnxruntime", {"httptools", "torch", "fastapi", "redis"}),
    ],
)
def test_each_part_loads_only_its_own_libraries(use, needed, unneeded):
    program = f"import sys, turntag; turntag.{use}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert needed in loaded
    assert not loaded & unneeded
