"""Follows the Dockerfile with local processes, since the tests have no Docker engine.

A folder stands in for the image's file system, and this Python for the base image's.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.servers import environment

ROOT = Path(__file__).parents[2]


def stages():
    """Each stage's parent, and its (instruction, argument) pairs."""
    found = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        instruction, _, argument = line.partition(" ")
        if instruction == "FROM":
            parent, name = argument.split(" AS ")
            steps = []
            found[name] = parent, steps
        elif instruction not in ("", "#"):
            steps.append((instruction, argument))
    return found


@dataclass
class Image:
    folder: Path
    build_args: dict
    skip: str | None
    """A pattern for `RUN` steps that are left out."""
    env: dict = field(default_factory=dict)
    config: dict = field(default_factory=dict)
    """The arguments of the instructions that only describe the image, such as `USER`."""

    @classmethod
    def build(cls, target, folder, skip=None, **build_args):
        image = cls(folder, build_args, skip)
        image.env = {name: value for name, value in environment().items() if "PYTHON" not in name}
        image.env["PATH"] = f"{Path(sys.executable).parent}:{os.defpath}"
        image.env["PIP_COMPILE"] = "0"  # Only the modules that run get compiled, which saves time.
        image._follow(target)
        return image

    @property
    def command(self):
        return json.loads(self.config["ENTRYPOINT"]) + json.loads(self.config["CMD"])

    @property
    def health_check(self):
        return json.loads(self.config["HEALTHCHECK"].partition("CMD")[2])

    def _follow(self, stage):
        parent, steps = stages()[stage]
        if parent in stages():
            self._follow(parent)
        for instruction, argument in steps:
            argument = re.sub(r"(?<!\w)(?=/(opt|src)\b)", str(self.folder), argument)
            match instruction:
                case "ENV" | "ARG":
                    pairs = shlex.split(argument.replace("$PATH", self.env["PATH"]))
                    for name, value in (pair.split("=", 1) for pair in pairs):
                        self.env[name] = self.build_args.get(name, value)
                case "WORKDIR":
                    self._workdir = Path(argument)
                    self._workdir.mkdir()
                case "RUN" if not (self.skip and re.search(self.skip, argument)):
                    subprocess.run(
                        argument, shell=True, cwd=self._workdir, env=self.env, check=True
                    )
                case "COPY":
                    self._copy(*argument.split())
                case _:
                    self.config[instruction] = argument

    def _copy(self, *paths):
        *sources, target = paths
        if sources[0].startswith("--from="):
            assert sources[1:] == [target], "Stages share the folder, so a copy keeps its path."
            builder = sources[0].removeprefix("--from=")
            built = Image.build(builder, self.folder, self.skip, **self.build_args)
            shutil.rmtree(built._workdir)
            return
        admitted = (ROOT / ".dockerignore").read_text().splitlines()
        for source in sources:
            assert f"!{Path(source).parts[0]}" in admitted
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, self._workdir / target)
            else:
                shutil.copy(ROOT / source, self._workdir / target)
