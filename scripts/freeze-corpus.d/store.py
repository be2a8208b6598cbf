"""Makes a repository with stored runs, and asks the release the questions in questions.txt."""

import hashlib
import subprocess
from pathlib import Path

from places import RUNS, commands, make_repository, said

BUNDLE = RUNS / "store/store.bundle"
# A copy of each run that is in the store, as `run` wrote it.
PUSHED = RUNS / "store/pushed"

# The keys of an answer that hold facts, or lead to some. The others hold words, which may change.
FACTS = {
    *("passed", "met", "status", "matrix", "commits", "lanes", "history", "grid", "rows", "cells"),
    *("suite", "name", "lane", "edition", "commit", "sha", "dirty", "id", "object", "signer"),
    *("same_tree", "same_tree_as", "passes", "failures", "flaky_commits", "first_failed"),
}


def make() -> None:
    PUSHED.mkdir(parents=True)
    clone = make_repository("store", PUSHED=PUSHED)
    subprocess.run(["git", "push", "-q", "--tags", "origin", "main"], cwd=clone, check=True)
    subprocess.run(
        ["git", "bundle", "create", "-q", BUNDLE, "--all"], cwd=f"{clone}.git", check=True
    )


def facts(answer: object) -> object:
    if isinstance(answer, dict):
        return {key: facts(value) for key, value in answer.items() if key in FACTS}
    return [facts(item) for item in answer] if isinstance(answer, list) else answer


def answers(corpus: Path) -> dict[str, object]:
    """The exit status and the facts of each question, as asked in a new clone of the bundle."""
    remote, clone = Path("/srv/asked.git"), Path("/srv/asked")
    subprocess.run(["git", "clone", "-q", "--mirror", BUNDLE, remote], check=True)
    subprocess.run(["git", "clone", "-qb", "main", remote, clone], check=True)
    subprocess.run(["proofmark", "store", "fetch"], cwd=clone, check=True)
    found: dict[str, object] = {}
    for question in commands(corpus / "questions.txt"):
        status, answer = said(*question, cwd=clone)
        found[" ".join(question)] = {"exit": status, "facts": facts(answer)}
    return found


def digests() -> dict[str, object]:
    """For each run, one digest of its lanes' files, by their paths, and then its summary."""

    def digest(run: Path) -> str:
        files = sorted((file for file in run.glob("*/**/*") if file.is_file()), key=str)
        kept = b"".join(file.read_bytes() for file in [*files, run / "summary.json"])
        return hashlib.sha256(kept).hexdigest()

    return {run.name: digest(run) for run in sorted(PUSHED.iterdir())}
