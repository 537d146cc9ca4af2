import json

from click.testing import CliRunner

from bench.cli import main


def bench(*args, code=0):
    result = CliRunner().invoke(main, [str(getattr(each, "path", each)) for each in args], catch_exceptions=False)
    assert result.exit_code == code, result.stdout + result.stderr
    return result


def words(*args, code=0):
    """All that the command says, with its line breaks undone."""
    result = bench(*args, code=code)
    return " ".join((result.stdout + result.stderr).split())


def compared(*args, code=0):
    return json.loads(bench("compare", *args, "--format", "json", code=code).stdout)
