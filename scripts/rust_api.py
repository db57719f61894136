#!/usr/bin/env python3
"""Lists the public API of the crates `aclspv` and `aclspv-plugin`, one promise a line.

    scripts/rust_api.py              prints the list, to keep with a release
    scripts/rust_api.py LIST..       fails unless every promise in those lists still holds

It reads rustdoc's JSON, and follows re-exports into the inner crates, which cargo-semver-checks does not.
Types are named without their paths, so that one may move between inner crates.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]

PUBLIC_CRATES = ["aclspv", "aclspv_plugin"]
# The auto traits that stable Rust cannot name, so that no program relies on them.
UNSTABLE_TRAITS = {"Freeze", "UnsafeUnpin", "StructuralPartialEq"}


def document() -> dict[str, Node]:
    """The JSON of each default member of the workspace, by its crate's name."""
    with tempfile.TemporaryDirectory() as folder:
        # JSON output is unstable. Only rustdoc is told to allow it, so that nothing is built again.
        rustdoc = Path(folder, "rustdoc")
        flags = "-Zunstable-options --output-format=json --cap-lints=allow"
        rustdoc.write_text(f'#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc {flags} "$@"\n')
        rustdoc.chmod(0o755)
        command = ["cargo", "doc", "--quiet", "--locked", "--no-deps", "--lib"]
        subprocess.run(command, env=os.environ | {"RUSTDOC": str(rustdoc)}, check=True)
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"]))
    return {path.stem: json.loads(path.read_text()) for path in Path(metadata["target_directory"]).glob("doc/*.json")}


def spell(node: Any) -> str:
    """A type, bound or signature as text that does not depend on ids, paths or the names of parameters."""
    match node:
        case list():
            return ", ".join(map(spell, node))
        case {"path": str(path), "args": arguments}:
            return path.split("::")[-1] + spell(arguments)
        case {"angle_bracketed": inner}:
            return f"<{inside}>" if (inside := spell(inner["args"] + inner["constraints"])) else ""
        case {"borrowed_ref": {"lifetime": lifetime, "is_mutable": is_mutable, "type": inner}}:
            return "&" + (f"{lifetime} " if lifetime else "") + ("mut " if is_mutable else "") + spell(inner)
        case {"inputs": inputs, "output": output, "is_c_variadic": _}:
            return f"({spell([ty for _, ty in inputs])})" + (f" -> {spell(output)}" if output else "")
        case {"slice": inner}:
            return f"[{spell(inner)}]"
        case {"tuple": members}:
            return f"({spell(members)})"
        case {"resolved_path": inner} | {"primitive": inner} | {"generic": inner} | {"lifetime": str(inner)} if (
            len(node) == 1
        ):
            return spell(inner)
        case {"type": inner} if len(node) == 1:
            return spell(inner)
        case dict():
            fields = ((key, spell(value)) for key, value in node.items() if key != "id")
            return " ".join(f"{key}({text})" for key, text in fields if text not in ("", "False", "none"))
        case _:
            return "" if node is None else str(node)


class Crates:
    def __init__(self, crates: dict[str, Node]):
        self.crates = crates
        self.by_path = {
            (crate["paths"][key]["kind"], *crate["paths"][key]["path"]): (crate, item)
            for crate in crates.values()
            for key, item in crate["index"].items()
            if key in crate["paths"] and item["crate_id"] == 0
        }

    def target(self, crate: Node, key: int) -> tuple[Node, Node] | None:
        """The item that a `use` names, unless it is another project's."""
        summary = crate["paths"].get(str(key), {"crate_id": 0})
        if summary["crate_id"] == 0:
            return (crate, crate["index"][str(key)]) if str(key) in crate["index"] else None
        return self.by_path.get((summary["kind"], *summary["path"]))

    def members(self, crate: Node, keys: list[int | None]) -> list[Node]:
        return [crate["index"][str(key)] for key in keys if str(key) in crate["index"]]

    def module(self, crate: Node, module: Node, path: str) -> Iterator[str]:
        for item in self.members(crate, module["inner"]["module"]["items"]):
            use = item["inner"].get("use")
            found = self.target(crate, use["id"]) if use else (crate, item)
            if use and use["is_glob"]:
                assert found, f"{path} re-exports all of another project's {use['source']}"
                yield from self.module(*found, path)
            else:
                name = f"{path}::{use['name'] if use else item['name']}"
                yield name
                yield from self.item(*found, name) if found else ()

    def item(self, crate: Node, item: Node, path: str) -> Iterator[str]:
        [(kind, inner)] = item["inner"].items()
        if kind == "module":
            yield from self.module(crate, item, path)
        elif kind == "function":
            header, generics = inner["header"], spell(inner["generics"])
            yield f"{path}: {'unsafe ' * header['is_unsafe']}fn{spell(inner['sig'])} {generics}".strip()
            yield from [f"{path} is const"] * header["is_const"]
        elif kind in ("struct", "enum", "variant"):
            yield from self.data(crate, item, inner, path)
        elif kind == "trait":
            members = self.members(crate, inner["items"])
            required = [each["name"] for each in members if not each["inner"].get("function", {}).get("has_body")]
            yield f"{path} requires exactly: {spell(inner['bounds'])} {', '.join(required)}"
            for member in members:
                yield from self.item(crate, member, f"{path}::{member['name']}")
        elif kind != "macro":
            yield f"{path}: {spell(inner if kind == 'struct_field' else inner.get('type'))}"

    def data(self, crate: Node, item: Node, inner: Node, path: str) -> Iterator[str]:
        """The promises of a struct, an enum or a variant. One that users can build or match whole cannot grow."""
        shape = inner.get("kind", inner)
        if isinstance(shape, str):
            keys, is_open = [], False
        elif "tuple" in shape:
            keys, is_open = shape["tuple"], None in shape["tuple"]
        else:
            shape = shape.get("plain") or shape.get("struct") or shape
            keys = shape.get("fields", shape.get("variants"))
            is_open = shape.get("has_stripped_fields") or shape.get("has_stripped_variants")
        members = self.members(crate, keys)
        if not is_open and "non_exhaustive" not in item["attrs"]:
            yield f"{path} has exactly: {', '.join(member['name'] for member in members)}".strip()
        if generics := spell(inner.get("generics")):
            yield f"{path} takes {generics}"
        if inner.get("discriminant"):
            yield f"{path} = {inner['discriminant']['value']}"
        for block in (each["inner"]["impl"] for each in self.members(crate, inner.get("impls", []))):
            if not block["trait"]:
                members += self.members(crate, block["items"])
            elif not (block["blanket_impl"] or block["is_negative"] or spell(block["trait"]) in UNSTABLE_TRAITS):
                yield f"{path}: impl {spell(block['trait'])} for {spell(block['for'])}"
        for member in members:
            yield f"{path}::{member['name']}"
            yield from self.item(crate, member, f"{path}::{member['name']}")


def promises() -> list[str]:
    crates = Crates(document())
    lines: set[str] = set()
    for name in PUBLIC_CRATES:
        crate = crates.crates[name]
        lines.update(crates.module(crate, crate["index"][str(crate["root"])], name))
    # `aclspv::plugin` is all of `aclspv_plugin` and a few functions, so the two are listed as one.
    own = {line for line in lines if line.startswith("aclspv_plugin::")}
    copies = {line.replace("aclspv_plugin::", "aclspv::plugin::", 1) for line in own}
    lines = lines - copies | ({"aclspv::plugin has all of aclspv_plugin"} if copies <= lines else set())
    # A line that only names an item says nothing more than one that describes it.
    described = {line.split(": ")[0] for line in lines if ": " in line}
    return sorted(lines - described)


def main() -> int:
    current = promises()
    if len(sys.argv) == 1:
        print("\n".join(current))
        return 0
    holding = set(current) | {line.split(": ")[0] for line in current}
    released = [line for name in sys.argv[1:] for line in Path(name).read_text().splitlines()]
    broken = [line for line in released if line not in holding]
    for line in broken:
        print(f"no longer true: {line}")
    print(f"Rust API: {len(released) - len(broken)} of {len(released)} promises hold")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
