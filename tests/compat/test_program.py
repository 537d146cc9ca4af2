"""A program written against a release prints what it printed then."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_a_program_of_version_0_1_0():
    done = subprocess.run([sys.executable, HERE / "program_0_1_0.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    then = json.loads((HERE / "program-0.1.0.json").read_text())
    then["queries"]["spelled"][0] = '"a""b"'  # Corrected: that version left the quotation mark bare, which is not SQL.
    then["runs"]["designs"][-1][-1] += 2  # `coverage` now also runs both Timelake arms without rollups.
    assert json.loads(done.stdout) == then
