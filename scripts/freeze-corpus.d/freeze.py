"""The part of scripts/freeze-corpus that runs among the neutral paths which that script mounts."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

CORPUS = Path("/srv/corpus")
PROJECT = Path("/srv/project")
RUNS = Path("/srv/runs")
KEY = Path("/srv/key")
# A suite that is to be interrupted creates this file when it is ready for that.
WAITING = Path("/srv/waiting")

SECRETS = {"CORPUS_TOKEN": "dummy-7c1e5a90", "NOTES_TOKEN": "dummy-3b8d2f64"}
CI = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://example.com",
    "GITHUB_REPOSITORY": "example/greeting",
    "GITHUB_RUN_ID": "1",
}


@dataclass
class Run:
    """A line of runs.txt. Lines of one name go into one folder, as the shards of a run do."""

    name: str
    how: str
    args: list[str]


def read_runs(corpus: Path) -> list[Run]:
    lines = (
        shlex.split(line, comments=True) for line in (corpus / "runs.txt").read_text().splitlines()
    )
    return [Run(words[0], words[1], words[2:]) for words in lines if words]


def make_project() -> None:
    """Makes the repository that the runs start in. Its one commit is the same every time."""
    who = {"NAME": "Example", "EMAIL": "ci@example.com", "DATE": "2026-01-01T00:00:00Z"}
    env = {
        f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()
    }
    subprocess.run(["git", "init", "-qb", "main", PROJECT], check=True)
    subprocess.run(
        ["git", "commit", "-qm", "Start", "--allow-empty"],
        cwd=PROJECT,
        env=os.environ | env,
        check=True,
    )


def make(run: Run) -> None:
    args = [
        arg.replace("{corpus}", str(CORPUS)).replace("{tools}", "/opt/tools") for arg in run.args
    ]
    if run.how == "signed":
        # The private half lies on a tmpfs, and ends with the namespace.
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", "", "-f", KEY], check=True)
        (RUNS / "allowed_signers").write_text(
            f"ci@example.com {KEY.with_suffix('.pub').read_text().strip()}\n"
        )
        args += ["--sign", str(KEY)]
    if run.how == "dirty":
        (PROJECT / "untracked").touch()
    env = {**os.environ, **SECRETS, **(CI if run.how == "ci" else {})}
    with subprocess.Popen(
        ["proofmark", "run", *args, "--out", str(RUNS / run.name)],
        cwd=CORPUS if run.how == "no-git" else PROJECT,
        env=env,
        stdin=subprocess.DEVNULL,
    ) as process:
        if run.how == "interrupt":
            while process.poll() is None and not WAITING.exists():
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
    (PROJECT / "untracked").unlink(missing_ok=True)
    print(f"== {run.name}: exit {process.returncode}", flush=True)


def lanes_of(command: str, path: Path) -> list[dict[str, Any]]:
    """The lanes that `audit` or `check` lists, whatever its exit status."""
    done = subprocess.run(["proofmark", command, path, "--json"], stdout=subprocess.PIPE)
    return list(json.loads(done.stdout)["lanes"])


def statuses(lanes: list[dict[str, str]]) -> dict[str, str]:
    return dict(sorted((f"{lane['suite']}/{lane['lane']}", lane["status"]) for lane in lanes))


def describe(run: Run) -> dict[str, object]:
    """What the release says of a run: each lane's status, and each reading command's exit."""
    folder = RUNS / run.name
    summaries = [json.loads(path.read_text()) for path in folder.glob("*/summary.json")]
    ran = statuses([lane for summary in summaries for lane in summary["lanes"]])
    readers = ("audit", "export", "matrix")
    if run.how == "unsteady":
        return {"lanes": ran, "exits": dict.fromkeys(readers, 0), "unsteady": True}
    audited = lanes_of("audit", folder)
    lanes = statuses([{**lane, "suite": lane["suite"]["name"]} for lane in audited])
    if lanes.keys() != ran.keys() or "invalid" in lanes.values():
        sys.exit(f"{run.name}: the release disowns its own run")
    exits = {
        name: subprocess.run(["proofmark", name, folder], capture_output=True).returncode
        for name in readers
    }
    again = {"again": {"args": run.args, "lanes": ran}} if run.how == "again" else {}
    return {"lanes": lanes, "exits": exits, **again}


def plans() -> dict[str, object]:
    """The lanes of each released suite, with their scenarios and witnesses."""
    folder = CORPUS / "released/suites"
    files = [*folder.glob("*.yaml"), *folder.glob("examples/**/*.yaml")]
    return {
        str(file.relative_to(CORPUS)): {
            lane["lane"]: {
                key: [one["name"] for one in lane[key]] for key in ("scenarios", "witnesses")
            }
            for lane in lanes_of("check", file)
        }
        for file in sorted(files)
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


def store(corpus: Path, runs: list[Run]) -> None:
    expected: dict[str, Mapping[str, object]] = {
        "secrets": SECRETS,
        "runs": {run.name: describe(run) for run in runs},
        "plans": plans(),
    }
    (corpus / "expected.json").write_text(in_lines(expected))
    shutil.copy(RUNS / "allowed_signers", corpus)
    pack(CORPUS, "released", corpus / "released.tar.gz")
    for group in {run.name.split("/")[0] for run in runs}:
        pack(RUNS, group, corpus / "bundles" / f"{group}.tar.gz")


def main() -> None:
    corpus, globs = Path(sys.argv[1]), sys.argv[2:]
    runs = read_runs(corpus)
    if globs:
        due = [run for run in runs if any(fnmatch(run.name, glob) for glob in globs)]
    else:
        due = [run for run in runs if not (RUNS / run.name).exists()]
    for run in due:
        shutil.rmtree(RUNS / run.name, ignore_errors=True)
    make_project()
    for run in due:
        make(run)
    if not globs:
        store(corpus, runs)


if __name__ == "__main__":
    main()
