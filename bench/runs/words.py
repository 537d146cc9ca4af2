"""A hash of every word that the kit can say to a model.

Error texts are written where the errors arise, so they are taken from the source: every string but the docstrings.
A new text cannot be forgotten, and neither a comment nor a move between files changes the hash.
"""

import ast
from functools import cache
from pathlib import Path

from bench.core.frozen import digest
from bench.core.resources import PACKAGE

SPEAKERS = {
    "the loop": ("agents/prompts.py", "agents/limits.py", "agents/submission.py", "core/answer.py", "core/units.py"),
    "the tools": ("server/**/*.py", "core/catalog.py", "core/protocol.py", "core/unit*.py", "arms/running.py"),
    "bench serve": ("runs/serve/wording.py", "runs/serve/desk.py", "runs/serve/attempt.py"),
}


@cache
def word_hashes(*, outside: bool, package: Path = PACKAGE) -> dict[str, str]:
    """Of what all arms share. No engine has a part in these, so runs of different arms can be merged and pooled."""
    return {name: _hash(package, *files) for name, files in SPEAKERS.items() if outside or name != "bench serve"}


@cache
def engine_words(engine: str, package: Path = PACKAGE) -> str:
    return _hash(package, f"engines/{engine}/**/*.py")


def _hash(package: Path, *patterns: str) -> str:
    return digest(sorted({text for pattern in patterns for file in package.glob(pattern) for text in _texts(file)}))


def _texts(file: Path) -> set[str]:
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return {value for value in values if isinstance(value, str) and value}
