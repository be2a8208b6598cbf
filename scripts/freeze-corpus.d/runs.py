"""Makes the runs that runs.txt lists, and asks the release about each."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from places import CORPUS, RUNS, SECRETS, commands, make_repository, said

KEY = Path("/srv/key")
# A suite that is to be stopped creates this file when it is ready for that.
WAITING = Path("/srv/waiting")
SIGNALS = {"interrupt": signal.SIGINT, "terminate": signal.SIGTERM, "kill": signal.SIGKILL}
ARCHIVES = ("zip", "tar", "gztar")
CI = {
    "ci": {
        "GITHUB_ACTIONS": "true",
        "GITHUB_SERVER_URL": "https://example.com",
        "GITHUB_REPOSITORY": "example/greeting",
        "GITHUB_RUN_ID": "1",
    },
    "gitlab": {"GITLAB_CI": "true", "CI_JOB_ID": "2", "CI_JOB_URL": "https://example.com/jobs/2"},
    "jenkins": {"BUILD_TAG": "jenkins-greeting-3"},
}


@dataclass
class Run:
    """A line of runs.txt. Lines of one name go into one folder, as the shards of a run do."""

    name: str
    how: str
    args: list[str]


def read(corpus: Path) -> list[Run]:
    return [Run(words[0], words[1], words[2:]) for words in commands(corpus / "runs.txt")]


def new_key() -> str:
    # The private half lies on a tmpfs, and ends with the namespace.
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", "", "-f", KEY], check=True)
    (RUNS / "allowed_signers").write_text(
        f"ci@example.com {KEY.with_suffix('.pub').read_text().strip()}\n"
    )
    return str(KEY)


def archive(folder: Path, kind: str) -> None:
    """Replaces all that is in the folder with one archive of it."""
    made = shutil.make_archive("/srv/tmp/runs", kind, folder)
    shutil.rmtree(folder)
    folder.mkdir()
    shutil.move(made, folder)


def make(run: Run, project: Path) -> None:
    args = [
        arg.replace("{corpus}", str(CORPUS)).replace("{tools}", "/opt/tools") for arg in run.args
    ]
    if run.how == "signed":
        args += ["--sign", new_key()]
    if run.how == "dirty":
        (project / "untracked").touch()
    WAITING.unlink(missing_ok=True)
    with subprocess.Popen(
        ["proofmark", "run", *args, "--out", str(RUNS / run.name)],
        cwd=CORPUS if run.how == "no-git" else project,
        env={**os.environ, **SECRETS, **CI.get(run.how, {})},
        stdin=subprocess.DEVNULL,
    ) as process:
        if run.how in SIGNALS:
            while process.poll() is None and not WAITING.exists():
                time.sleep(0.05)
            process.send_signal(SIGNALS[run.how])
    (project / "untracked").unlink(missing_ok=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=project, check=True)
    if run.how in ARCHIVES:
        archive(RUNS / run.name, run.how)
    print(f"== {run.name}: exit {process.returncode}", flush=True)


def make_all(runs: list[Run]) -> None:
    project = make_repository("project")
    for run in runs:
        make(run, project)


def statuses(lanes: list[dict[str, Any]]) -> dict[str, str]:
    """By SUITE/LANE. A lane that ran several times has all its statuses, sorted."""
    found: dict[str, list[str]] = {}
    for lane in lanes:
        suite = lane["suite"] if isinstance(lane["suite"], str) else lane["suite"]["name"]
        found.setdefault(f"{suite}/{lane['lane']}", []).append(lane["status"])
    return {title: " ".join(sorted(found[title])) for title in sorted(found)}


def describe(run: Run) -> dict[str, object]:
    """What the release says of a run: each lane's status, and each reading command's exit."""
    folder = RUNS / run.name
    summaries = [json.loads(path.read_text()) for path in folder.glob("*/summary.json")]
    ran = statuses([lane for summary in summaries for lane in summary["lanes"]])
    lanes = statuses(said("audit", folder)[1]["lanes"])
    if not lanes or ran.keys() - lanes.keys() or "invalid" in " ".join(lanes.values()):
        sys.exit(f"{run.name}: the release disowns its own run")
    exits = {
        name: subprocess.run(["proofmark", name, folder], capture_output=True).returncode
        for name in ("audit", "export", "matrix")
    }
    again = {"again": {"args": run.args, "lanes": ran}} if run.how == "again" else {}
    return {"lanes": lanes, "exits": exits, **again}
