"""The neutral paths that scripts/freeze-corpus mounts, and how commands are started among them."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

CORPUS = Path("/srv/corpus")
RUNS = Path("/srv/runs")
SECRETS = {"CORPUS_TOKEN": "dummy-7c1e5a90"}


def commands(file: Path) -> list[list[str]]:
    """The words of each line that is not a comment."""
    lines = (shlex.split(line, comments=True) for line in file.read_text().splitlines())
    return [words for words in lines if words]


def said(*args: str | Path, cwd: Path | None = None) -> tuple[int, Any]:
    """The exit status of a command of the release, and its JSON if it printed any."""
    done = subprocess.run(["proofmark", *args, "--json"], stdout=subprocess.PIPE, cwd=cwd)
    return done.returncode, json.loads(done.stdout or "null")


def make_repository(name: str, **variables: Path) -> Path:
    """Has the corpus's script of that name fill a new repository, whose remote is NAME.git."""
    folder, remote = Path("/srv", name), Path("/srv", f"{name}.git")
    who = {"NAME": "Example", "EMAIL": "ci@example.com", "DATE": "2026-01-01T00:00:00Z"}
    env = os.environ | {key: str(path) for key, path in {"CORPUS": CORPUS, **variables}.items()}
    env |= {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    subprocess.run(["git", "init", "-qb", "main", folder], check=True)
    subprocess.run(["git", "init", "-qb", "main", "--bare", remote], check=True)
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=folder, check=True)
    subprocess.run(["sh", CORPUS / "repositories" / f"{name}.sh"], cwd=folder, env=env, check=True)
    return folder
