"""Builds the Dockerfile and runs commands in the image: with Docker, or else with Buildah.

Commands share this machine's network, so a server in the image is reached on loopback.
"""

import json
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

ROOT = Path(__file__).parents[2]


def output(*command):
    done = subprocess.run(list(map(str, command)), cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip()


def _env_options(variables):
    return [f"--env={name}={value}" for name, value in variables.items()]


class DockerImage:
    @staticmethod
    def is_available():
        if not shutil.which("docker"):
            return False
        return subprocess.run(["docker", "info"], capture_output=True).returncode == 0

    def __init__(self, folder):
        self._tag = f"turntag-test-{uuid4().hex}"
        output("docker", "build", "--tag", self._tag, ".")
        self.config = json.loads(output("docker", "image", "inspect", self._tag))[0]["Config"]

    def command(self, words, variables):
        """What runs these words in the image."""
        options = ["--rm", "--network=host", "--read-only", "--tmpfs=/tmp", "--cap-drop=ALL"]
        options += [*_env_options(variables), f"--entrypoint={words[0]}"]
        return ["docker", "run", *options, self._tag, *words[1:]]

    def close(self):
        for container in output("docker", "ps", "-q", "--filter", f"ancestor={self._tag}").split():
            output("docker", "rm", "--force", container)
        output("docker", "image", "rm", "--force", self._tag)


class BuildahImage:
    """It needs no daemon and pulls no image: Debian's own Python stands in for the base image."""

    @staticmethod
    def is_available():
        return shutil.which("buildah") and shutil.which("mmdebstrap")

    def __init__(self, folder):
        storage = [f"--root={folder / 'storage'}", f"--runroot={folder / 'run'}"]
        self._buildah = ["buildah", "--storage-driver=vfs", *storage]
        with ThreadPoolExecutor() as pool:
            downloaded = pool.submit(_download_wheels, folder / "wheels")
            base = self._make_base(folder / "base.tar")
            downloaded.result()
        options = ["--format=docker", "--isolation=chroot", "--pull-never", f"--from={base}"]
        self._run("build", *options, f"--volume={folder / 'wheels'}:/wheels", "--tag=turntag", ".")
        self.config = json.loads(self._run("inspect", "turntag"))["Docker"]["config"]
        self._container = self._run("from", "--pull-never", "turntag")

    def command(self, words, variables):
        """What runs these words in the image."""
        options = ["--isolation=chroot", *_env_options(variables)]
        return [*self._buildah, "run", *options, self._container, "--", *words]

    def close(self):
        self._run("rm", "--all")
        self._run("rmi", "--all", "--force")

    def _run(self, *words):
        return output(*self._buildah, *words)

    def _make_base(self, archive):
        # Merely unpacking the packages is quick, and leaves no byte code, as in the real base.
        packages = "base-files coreutils dash findutils libstdc++6 python-is-python3 python3-venv"
        output("mmdebstrap", "--variant=extract", f"--include={packages}", "bookworm", archive)
        container = self._run("from", "scratch")
        self._run("add", container, archive)
        variables = {"PATH": "/usr/bin:/bin", "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": "/wheels"}
        self._run("config", *_env_options(variables), container)
        return self._run("commit", "--quiet", "--rm", "--format=docker", container)


def _download_wheels(folder):
    """With this machine's settings for pip, which the build does not have."""
    download = [sys.executable, "-m", "pip", "download", "--dest", folder]
    download += ["--python-version=3.11", "--only-binary=:all:"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    output(*download, *project["build-system"]["requires"])
    output(*download, "--no-deps", "--requirement", "docker/requirements.txt")
