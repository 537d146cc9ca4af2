"""A suite over the user's own files."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from bench.core.dataset import Dataset, DatasetWriter
from bench.core.errors import InputError
from bench.core.frozen import digest
from bench.core.progress import say
from bench.core.userfiles import validate
from bench.suites.base import Kind, Sources, Suite
from bench.suites.cache import keyed_dataset
from bench.suites.imported.download import content_hash
from bench.suites.spec import SuiteSpec
from bench.suites.yours.files import matching, shown
from bench.suites.yours.layout import check_width
from bench.suites.yours.options import Options
from bench.suites.yours.questions.asking import ask, solve
from bench.suites.yours.questions.options import inlined
from bench.suites.yours.stage import staged
from bench.suites.yours.table import TableReader, layouts_of

_REMARKS = "remarks.json"


class Data:
    """A suite file's tables, and their files on this machine."""

    def __init__(self, spec: SuiteSpec, sources: Sources) -> None:
        self.options = validate(Options, spec.options, f"Suite {spec.name}")
        self._datasets = sources.datasets
        self._folder = sources.download or Path(self.options.folder)
        if not self._folder.is_dir():
            raise InputError(f"Suite {spec.name} reads {self._folder}, which is no folder. If it moved, give --data.")
        self._files = {name: matching(self._folder, table.files, name) for name, table in self.options.tables.items()}

    def contents(self) -> str:
        """A hash of the files' names and bytes. Their times and sizes could stay the same through an edit."""
        files = (file for each in self._files.values() for file in each)
        return digest([(os.fsencode(file.relative_to(self._folder)).hex(), content_hash(file)) for file in files])

    def load(self) -> tuple[Dataset, list[str]]:
        """With the remarks on how its tables differ from the files."""
        tables = {name: self.options.table(name) for name in self._files}
        layouts = {name: layouts_of(self._files[name], name, table) for name, table in tables.items()}
        check_width(layouts[name] for name, table in tables.items() if not table.columns)
        contents = self.contents()

        def fill(writer: DatasetWriter) -> None:
            remarks: list[str] = []
            lists: dict[str, pa.Table] = {}  # Small tables with no time, which may say what another's series are.
            for name, options in sorted(tables.items(), key=lambda item: item[1].time_column != ""):
                with staged(name, options, writer.private) as stage:
                    reader = TableReader(stage, self._folder, layouts[name])
                    reader.survey()
                    reader.convert()
                    about = next((other for other, rows in lists.items() if reader.is_described_by(rows)), None)
                    for piece in reader.pieces():
                        writer.write(reader.table.model_copy(update={"series_table": about}), piece)
                        if not reader.time and len(piece) == reader.rows:
                            lists[name] = piece
                for line in stage.found:
                    say(f"  {line}")
                remarks += [f"Table {name}: {remark}" for remark in stage.remarks]
            if self.contents() != contents:
                raise InputError(f"A file in {shown(self._folder)} changed while it was read. Use a copy of it.")
            (writer.private / _REMARKS).write_text(json.dumps(remarks))

        code = sorted(Path(__file__).parent.glob("*.py"))
        dataset = keyed_dataset(
            self._datasets, "yours", [list(tables.items()), contents, duckdb.__version__], code, fill
        )
        return dataset, json.loads((dataset.private / _REMARKS).read_bytes())


def build(spec: SuiteSpec, sources: Sources) -> Suite:
    data = Data(spec, sources)
    dataset, remarks = data.load()
    suite = ask(spec, data.options.questions, dataset)
    return replace(suite, notes=suite.notes.model_copy(update={"remarks": (*remarks, *suite.notes.remarks)}))


def anchored(options: dict[str, Any], file: Path) -> dict[str, Any]:
    """With the questions of other files taken in, and the folder as the working one sees it, if it is inside that."""
    questions = options.get("questions", {})
    options = options | {"questions": inlined(questions, file.parent)}
    given = validate(Options, options, file)
    folder = (file.parent / Path(given.folder).expanduser()).resolve()
    sheet = (file.parent / Path(questions.get("file") or "").expanduser()).resolve()
    if sheet.is_file() and sheet.is_relative_to(folder):
        for name, table in given.tables.items():
            if sheet in matching(folder, table.files, name):
                raise InputError(
                    f"{questions['file']} holds your answers, and agents would read it as the table {name}. "
                    f"Take it out of tables.{name}.files, or delete that table from {file}."
                )
    return options | {
        "folder": (folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder).as_posix()
    }


KIND = Kind(build, solve, audit="agents", anchor=anchored, files=lambda spec, sources: Data(spec, sources).contents())
