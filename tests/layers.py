"""Holds the sources to the rules of docs/architecture.md. Prints a line for each breach."""

import re
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
# Makefile.am includes the layers from the lowest up.
LAYERS = re.findall(r"(?m)^include src/(\w+)/Makefile.inc", (TOP / "Makefile.am").read_text())


def include_breach(path: Path, header: str) -> str | None:
    place, layer = path.parts[:2]
    theirs = header.split("/")[0]
    public = (TOP / "include" / header).exists()
    if theirs not in LAYERS or not (public or (TOP / "src" / header).exists()):
        return "does not name a header by its path from the layer"
    if LAYERS.index(theirs) > LAYERS.index(layer):
        return "goes upwards"
    if not public and theirs != layer:
        return "is private to another layer"
    if not public and place == "include":
        return "is private, but this header is not"
    return None


def breaches(path: Path) -> list[str]:
    text = (TOP / path).read_text()
    found = [
        f'"{header}" {why}' for header in re.findall(r'#include "(.*)"', text) if (why := include_breach(path, header))
    ]
    if "#include <fuse" in text and path.parts[:2] != ("src", "fuse"):
        found.append("only the FUSE front includes libfuse")
    if not text.startswith("/*"):
        found.append("it does not open with a word on its job")
    return found


def needlessly_public(paths: list[Path]) -> list[str]:
    used = {
        header
        for path in paths
        for header in re.findall(r'#include "(.*)"', (TOP / path).read_text())
        if path.parts[0] == "include" or path.parts[1] != header.split("/")[0]
    }
    unused = [path for path in paths if path.parts[0] == "include" and "/".join(path.parts[1:]) not in used]
    return [f"{path}: no higher layer uses it, so it belongs beside its source\n" for path in unused]


def main() -> int:
    paths = sorted(path.relative_to(TOP) for top in ("include", "src") for path in (TOP / top).rglob("*.[ch]"))
    lines = [f"{path}: {breach}\n" for path in paths for breach in breaches(path)] + needlessly_public(paths)
    sys.stdout.writelines(lines)
    return int(bool(lines) or not paths)


if __name__ == "__main__":
    sys.exit(main())
