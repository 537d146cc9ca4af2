"""Export runs as ATIF, and check every file with Harbor's validator.

    python scripts/validate_atif.py RUN... --python python3.12

Harbor needs Python 3.12 or later, so it is installed in a temporary environment of its own.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from bench.cli import options
from bench.report.atif import write_trajectories
from bench.runs.folder import RunFolder

HARBOR = "harbor==0.26.0"

VALIDATE = """
import sys
from pathlib import Path
from harbor.utils.trajectory_validator import TrajectoryValidator

files, invalid = sorted(Path(sys.argv[1]).rglob("*.json")), 0
for file in files:
    validator = TrajectoryValidator()
    if not validator.validate(file):
        invalid += 1
        print(file.name, *validator.get_errors(), sep="\\n  ")
print(f"{len(files) - invalid} of {len(files)} trajectories are valid.")
sys.exit(bool(invalid or not files))
"""


@click.command(help=__doc__)
@click.argument("runs", nargs=-1, required=True, type=options.RUN_FOLDER)
@click.option("--python", default=sys.executable, metavar="COMMAND", help="Python 3.12 or later.  [default: this one]")
def main(runs: tuple[Path, ...], python: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        exported, environment = Path(folder, "atif"), Path(folder, "venv")
        for number, run in enumerate(runs):
            write_trajectories(RunFolder(run), exported / str(number))
        harbor_python = environment / "bin" / "python"
        install: list[str | Path] = [harbor_python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        try:
            subprocess.run([python, "-m", "venv", environment], check=True)
            subprocess.run([*install, "pydantic"], check=True)
            subprocess.run([*install, "--no-deps", HARBOR], check=True)  # The validator needs only pydantic.
        except (OSError, subprocess.CalledProcessError) as error:
            raise click.ClickException(f"Cannot install Harbor. Is --python 3.12 or later? {error}") from None
        sys.exit(subprocess.run([harbor_python, "-c", VALIDATE, exported]).returncode)


if __name__ == "__main__":
    main()
