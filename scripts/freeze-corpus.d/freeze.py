"""The part of scripts/freeze-corpus that runs among the neutral paths which that script mounts."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

import runs
import store
from places import CORPUS, RUNS, SECRETS, said


def plans() -> dict[str, object]:
    """The lanes of each released suite that can be planned without vars, with their parts."""
    folder = CORPUS / "released/suites"
    files = [*folder.glob("*.yaml"), *folder.glob("examples/**/*.yaml")]
    return {
        str(file.relative_to(CORPUS)): {
            lane["lane"]: {
                key: [one["name"] for one in lane[key]] for key in ("scenarios", "witnesses")
            }
            for lane in plan["lanes"]
        }
        for file in sorted(files)
        if (plan := said("check", file)[1])
    }


def pack(parent: Path, name: str, archive: Path) -> None:
    """Writes an archive that depends only on the names and bytes of its files."""
    plain = [
        "--sort=name",
        "--mtime=@0",
        "--owner=0",
        "--group=0",
        "--numeric-owner",
        "--mode=u=rwX,go=rX",
    ]
    archive.parent.mkdir(exist_ok=True)
    subprocess.run(
        ["tar", *plain, "-I", "gzip -9n", "-cf", archive, "-C", parent, name], check=True
    )


def in_lines(parts: Mapping[str, Mapping[str, object]]) -> str:
    """JSON with a line for each entry of each part."""

    def block(name: str) -> str:
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in parts[name].items())
        return f" {json.dumps(name)}: {{\n" + ",\n".join(lines) + "\n }"

    return "{\n" + ",\n".join(map(block, parts)) + "\n}\n"


def keep(corpus: Path, listed: list[runs.Run]) -> None:
    expected: dict[str, Mapping[str, object]] = {
        "secrets": SECRETS,
        "runs": {run.name: runs.describe(run) for run in listed},
        "plans": plans(),
        "store": store.answers(corpus),
        "pushed": store.digests(),
    }
    (corpus / "expected.json").write_text(in_lines(expected))
    shutil.copy(RUNS / "allowed_signers", corpus)
    shutil.copy(store.BUNDLE, corpus)
    pack(CORPUS, "released", corpus / "released.tar.gz")
    for group in {run.name.split("/")[0] for run in listed}:
        pack(RUNS, group, corpus / "bundles" / f"{group}.tar.gz")


def main() -> None:
    corpus, globs = Path(sys.argv[1]), sys.argv[2:]
    listed = runs.read(corpus)
    due = {run.name for run in listed} | {"store"}
    if globs:
        due = {name for name in due if any(fnmatch(name, glob) for glob in globs)}
    else:
        due = {name for name in due if not (RUNS / name).exists()}
    for name in due:
        shutil.rmtree(RUNS / name, ignore_errors=True)
    runs.make_all([run for run in listed if run.name in due])
    if "store" in due:
        store.make()
    if not globs:
        keep(corpus, listed)


if __name__ == "__main__":
    main()
