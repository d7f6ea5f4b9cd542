"""Writes corpus.tar.xz from what the fuzzers in FOLDER found: a seeded sample of the inputs that add coverage."""

import io
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LARGEST = 4000
# These walk a whole index for each input.
KEPT = {"segment": 60, "split": 30, "meta": 60}
KEPT_OF_OTHERS = 200


def chosen(folder: Path, target: str) -> list[tuple[str, bytes]]:
    with tempfile.TemporaryDirectory() as needed, tempfile.TemporaryDirectory() as scratch:
        env = {**os.environ, "FIXTURES": str(HERE.parent / "fixtures"), "TMPDIR": scratch}
        command = [folder / target, "-merge=1", needed, folder / "corpus" / target]
        subprocess.run(command, env=env, capture_output=True, check=True)
        inputs = [(file.name, file.read_bytes()) for file in sorted(Path(needed).iterdir())]
    random.Random(0).shuffle(inputs)
    inputs.sort(key=lambda named: len(named[1]) > LARGEST)
    return sorted([named for named in inputs if named[1]][: KEPT.get(target, KEPT_OF_OTHERS)])


def main(folder: Path) -> None:
    with tarfile.open(HERE / "corpus.tar.xz", "w:xz") as corpus:
        for target in sorted(source.stem for source in HERE.glob("*.c")):
            for name, body in chosen(folder, target):
                entry = tarfile.TarInfo(f"{target}/{name[:12]}")
                entry.size = len(body)
                corpus.addfile(entry, io.BytesIO(body))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
