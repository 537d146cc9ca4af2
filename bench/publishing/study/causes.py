"""Why each wrong episode went wrong, as labelled by a model that read it."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from bench.core.frozen import Frozen
from bench.core.userfiles import read_text, read_toml, validate
from bench.publishing.study.folder import Study
from bench.report.tables import Table

CAUSES = "causes.toml"
KINDS = ("agent", "engine", "tools", "question")

_HEAD = """\
# The cause of each wrong episode:
#   agent     what it was shown was right and enough, and it reasoned or read wrongly
#   engine    the database gave a wrong result, or could not run a sound query
#   tools     a tool's reply, limit or description misled it or kept it from the answer
#   question  the wording allows its answer, or the mark is wrong
labelled_by = ""  # The model that read the episodes.
"""

Key = tuple[str, str, int]


class Label(Frozen):
    arm: str
    task: str
    repeat: int = 1
    cause: Literal["agent", "engine", "tools", "question", ""]
    why: str

    @property
    def key(self) -> Key:
        return self.arm, self.task, self.repeat


class _File(Frozen):
    labelled_by: str
    episode: tuple[Label, ...] = ()


class Causes:
    def __init__(self, study: Study) -> None:
        self.file = study.path / CAUSES
        self._content = (
            validate(_File, read_toml(self.file), self.file) if self.file.exists() else _File(labelled_by="")
        )
        self.wrong = [
            (each.variant.label, each.task_id, each.repeat)
            for run in study.runs.values()
            for each in run.measures()
            if each.correct is False
        ]
        self._labels = {each.key: each for each in self._content.episode if each.cause and each.why.strip()}
        self.unlabelled = [key for key in self.wrong if key not in self._labels]

    def add_blanks(self) -> None:
        """An entry for each wrong episode that has none. What the file holds is kept."""
        listed = {each.key for each in self._content.episode}
        blanks = (
            f"\n[[episode]]\narm = {_quoted(arm)}\ntask = {_quoted(task)}\n"
            + f"repeat = {repeat}\n" * (repeat > 1)
            + 'cause = ""\nwhy = ""\n'
            for arm, task, repeat in self.wrong
            if (arm, task, repeat) not in listed
        )
        start = read_text(self.file).rstrip() + "\n" if self.file.exists() else _HEAD
        self.file.write_text(start + "".join(blanks), encoding="utf-8")

    def problems(self, *, complete: bool) -> Iterator[str]:
        for key, count in Counter(each.key for each in self._content.episode).items():
            if key not in self.wrong:
                yield f"{self.file}: {_name(key)} is no wrong episode of the study"
            elif count > 1:
                yield f"{self.file}: {_name(key)} is there {count} times"
        if self._labels and not self._content.labelled_by.strip():
            yield f"{self.file}: labelled_by must name the model that read the episodes"
        if complete:
            yield from (f"{self.file}: {_name(key)} lacks its cause or its why" for key in self.unlabelled)

    def tables(self) -> Iterator[Table]:
        labels = [self._labels[key] for key in self.wrong if key in self._labels]
        if not labels:
            return
        wrong = Counter(arm for arm, _, _ in self.wrong)
        counts = Counter((each.arm, str(each.cause)) for each in labels)
        rows = [[arm, str(count), *(str(counts[arm, kind]) for kind in KINDS)] for arm, count in wrong.items()]
        caption = f"Model-labelled, by {self._content.labelled_by}. No label changes a mark."
        yield Table("Causes of wrong episodes", ["Arm", "Wrong", *map(str.capitalize, KINDS)], rows, caption)
        each_one = [[each.arm, each.task, each.cause, " ".join(each.why.split())] for each in labels]
        yield Table("Each wrong episode", ["Arm", "Task", "Cause", "Why"], each_one, text_columns=4)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _name(key: Key) -> str:
    arm, task, repeat = key
    return f"{arm} / {task}" + f" / repeat {repeat}" * (repeat > 1)
