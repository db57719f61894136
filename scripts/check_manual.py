#!/usr/bin/env python3
"""Runs the examples of the manual, and follows its links.

Each page runs from top to bottom in a folder of its own. That folder starts with `examples`, with the files of
`tests/manual/common`, and with those of `tests/manual/PAGE`. A block of code is checked by its language:

    sh          The commands must succeed.
    console     Each `$ command` must print the lines below it, and succeed unless they show an error.
    c           It must give the diagnostics that its comments name, as in `// [recursion]`, and no others.
    mlir        It must parse and verify.
    toml        It must parse, and a profile must work as a target.
    json        It must parse. A reflection record must agree with that of the C before it.
    lua         With these settings, Neovim must get diagnostics from the language server.
    python      .ci/checks/python runs it.
    text        It is a picture, and is not checked.

Words after the language say more, and Markdown does not show them:

    file=NAME   Save it, for the commands that follow.
    flags=FLAG  Check the C with this option.
    output      The commands before it must have printed these lines.
    from=PATH   It quotes this file, which CI builds and runs.

Where lines are compared, others may come between them, `...` stands for any text, and `%7` for any numbered value.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FENCED = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)

# The commands that are not run, by how they start.
LEFT_OUT = (
    # These build or install aclspv or an example. Another script of .ci/checks does the same.
    *("cargo ", "pip ", "sudo ", "scripts/install", "scripts/setup", "scripts/test"),
    *("cmake ", "build/ahead ", "ACLSPV=", "cd editors/vscode", "npm ", "code "),
    # These run for minutes, or until they are stopped.
    *("scripts/fuzz ", "benches/", "ACLSPV_SAMPLES=", "(cd examples/browser "),
    # This is another compiler.
    "clspv ",
)
# A debug build would take minutes over the picture of the README.
SMALLER = ("sponge.cl --global 720,480", "sponge.cl --global 24,16")


class Mismatch(Exception):
    """An example does not do what its page says."""


@dataclass
class Block:
    line: int
    language: str
    words: dict[str, str]
    code: str


def blocks_of(text: str) -> list[Block]:
    blocks = []
    for found in FENCED.finditer(text):
        language, *words = found[1].split(" ")
        line = text.count("\n", 0, found.start()) + 1
        blocks.append(Block(line, language, dict(word.partition("=")[::2] for word in words), found[2]))
    return blocks


def ensure_excerpt(part: str, whole: str) -> None:
    lines = (line.strip() for line in whole.splitlines())
    for wanted in (line.strip() for line in part.splitlines()):
        pattern = re.sub(r"%\d+", r"%\\d+", ".*".join(map(re.escape, wanted.split("..."))))
        if wanted not in ("", "...") and not any(re.fullmatch(pattern, line) for line in lines):
            raise Mismatch(f"the line\n{wanted}\nis not in its place in\n{whole[:4000]}")


def is_part_of(part: object, whole: object) -> bool:
    """Whether two JSON values are equal, but for keys that `part` leaves out."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and is_part_of(value, whole[key]) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(is_part_of, part, whole))
    return part == whole


class Reader:
    """Follows one page, as a user would."""

    def __init__(self, page: Path, folder: Path, built: Path) -> None:
        self.folder, self.printed = folder, ""
        path = f"{built}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path, "NO_COLOR": "1", "PYOPENCL_NO_CACHE": "1"}
        shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("target", "build"))
        for files in (ROOT / "tests/manual/common", ROOT / "tests/manual" / page.stem):
            if files.is_dir():
                shutil.copytree(files, folder, dirs_exist_ok=True)
        # In a checkout, these are where the pages say.
        for name in ("scripts", "target/debug"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).symlink_to(built)

    def run(self, script: str, may_fail: bool = False) -> str:
        commands = [line for line in script.replace("\\\n", "").splitlines() if not line.startswith(LEFT_OUT)]
        finished = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", "\n".join(commands).replace(*SMALLER)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            timeout=600,
        )
        if finished.returncode not in ((0, 1) if may_fail else (0,)):
            raise Mismatch(f"exit status {finished.returncode} from\n{script}\n{finished.stdout}")
        return finished.stdout

    def check(self, block: Block) -> None:
        if "from" in block.words:
            source = block.words["from"]
            with_doctests = (ROOT / source).read_text().replace("//! ", "")
            return ensure_excerpt(block.code.removeprefix(f"// {source}\n"), with_doctests)
        if "output" in block.words:
            return ensure_excerpt(block.code, self.printed)
        name = block.words.get("file", "example." + {"c": "cl", "mlir": "ir"}.get(block.language, block.language))
        (self.folder / name).write_text(block.code)
        match block.language:
            case "sh":
                self.printed = self.run(block.code)
            case "console":
                self.check_session(block.code)
            case "c":
                self.check_c(name, block)
            case "mlir":
                self.run(f"aclspv-opt {name}")
            case "toml":
                if "profile" in tomllib.loads(block.code):
                    self.run(f"aclspv check k.cl --target {name}")
            case "json":
                self.check_json(json.loads(block.code))
            case "lua":
                self.run(f"nvim --clean --headless -c 'luafile {ROOT}/tests/manual/editor.lua' -c cquit")
            case "python" | "text":
                pass
            case _:
                raise Mismatch("nothing checks this block; quote it from a file, with from=PATH")

    def check_session(self, text: str) -> None:
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            if not command.startswith(LEFT_OUT):
                ensure_excerpt(shown, self.run(command, may_fail="error" in shown))

    def check_c(self, name: str, block: Block) -> None:
        named = re.findall(r"// \[([\w-]+)\]$", block.code, re.MULTILINE)
        printed = self.run(f"aclspv check {name} {block.words.get('flags', '')}", may_fail=bool(named))
        given = re.findall(r": (?:error|warning): .* \[([\w-]+)\]$", printed, re.MULTILINE)
        if given != named:
            raise Mismatch(f"its comments name {named}, but it gives\n{printed}")

    def check_json(self, shown: dict[str, object]) -> None:
        if "kernels" in shown:
            record = self.run("aclspv reflect example.cl --json")
            if not is_part_of(shown, json.loads(record)):
                raise Mismatch(f"the record is\n{record}")


def faulty_examples(page: Path, blocks: list[Block], built: Path) -> list[str]:
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        reader = Reader(page, Path(folder), built)
        for block in blocks:
            try:
                reader.check(block)
            except (Mismatch, ValueError) as fault:
                faults.append(f"{page}:{block.line}: {fault}")
    return faults


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    broken = []
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", FENCED.sub("", page.read_text())):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page}: the link to {path}#{anchor} leads nowhere")
    return broken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("built", type=Path, help="the folder with aclspv, aclspv-opt and the OpenCL platform")
    parser.add_argument("pages", type=Path, nargs="*", default=[ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
    parser.add_argument("--plugins", action="store_true", help="run the pages that load a plug-in, and not the others")
    arguments = parser.parse_intermixed_args()
    faults = []
    for page in arguments.pages:
        blocks = blocks_of(page.read_text())
        if any("libsafe_division.so" in block.code for block in blocks) == arguments.plugins:
            faults += faulty_examples(page, blocks, arguments.built.resolve()) + broken_links(page)
    if faults:
        sys.exit("\n\n".join(faults))


if __name__ == "__main__":
    main()
