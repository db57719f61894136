"""Builds the wheel: maturin makes the Python package, and this adds the commands and the OpenCL platform to it."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped]
from maturin import build_editable, get_requires_for_build_wheel

__all__ = ["build_editable", "build_wheel", "get_requires_for_build_wheel"]

CHECKOUT = Path(__file__).resolve().parents[3]


def build_tools(settings: Mapping[str, Any] | None) -> list[Path]:
    """Builds the commands and the platform with the profile that maturin is given, and returns their files."""
    options = argparse.ArgumentParser()
    options.add_argument("--profile", default="release")
    profile = options.parse_known_args(maturin.get_maturin_pep517_args(settings))[0].profile
    command = ["cargo", "build", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
    lines = subprocess.run(command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    artifacts = [message for message in map(json.loads, lines) if message["reason"] == "compiler-artifact"]
    return [Path(made["filenames"][0]) for made in artifacts if made["target"]["kind"] in (["bin"], ["cdylib"])]


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    name: str = maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    wheel = [sys.executable, "-m", "wheel"]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*wheel, "unpack", "--dest", scratch, Path(wheel_directory, name)], check=True)
        [root] = Path(scratch).iterdir()
        for file in build_tools(config_settings):
            shutil.copy(file, root / "aclspv_tools")
            if file.stem.endswith("aclspv_opencl"):
                register_with_pyopencl(root, file.name)
        subprocess.run([*wheel, "pack", "--dest-dir", wheel_directory, root], check=True)
    return name


def register_with_pyopencl(root: Path, library: str) -> None:
    """PyOpenCL's wheel has a loader of its own, which also reads the folder that it lies in. That is `$ORIGIN`."""
    folder = root / "pyopencl/.libs"
    folder.mkdir(parents=True)
    (folder / "aclspv.icd").write_text(f"$ORIGIN/../../aclspv_tools/{library}\n")
