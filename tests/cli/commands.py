"""The `lastword` command, run in the test's own process."""

from typer.testing import CliRunner

from lastword.cli.main import app


def lastword(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def transcribe(*arguments):
    return lastword("transcribe", *arguments)
