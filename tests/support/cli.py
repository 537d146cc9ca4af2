import os
import subprocess
import sys

BENCH = [sys.executable, "-m", "bench"]


def bench(*args, env=None, code=0, cwd=None):
    """Run the real command, and check its exit code and that it shows no traceback."""
    done = subprocess.run(
        [*BENCH, *map(str, args)], env={**os.environ, **(env or {})}, cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    assert "Traceback" not in done.stderr, done.stderr
    return done
