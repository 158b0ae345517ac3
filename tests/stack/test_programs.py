import os

import pytest

from lastword.cli.stack import programs


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a machine whose only programs are those that the test installs."""
    root = tmp_path.relative_to("/")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.setattr(programs, "_JAVA_PLACES", [f"{root}/*/java"])
    monkeypatch.setattr(programs, "_POSTGRES_PLACES", [f"{root}/*/postgres"])

    def install(path, version_line=""):
        program = tmp_path / path
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\necho '{version_line}'")
        program.chmod(0o755)
        return program

    return install


def test_a_java_too_old_for_kafka_is_passed_over(install, tmp_path):
    install("b/java", "openjdk 11.0.24 2024-07-16")
    assert programs.find_java(tmp_path) is None
    newer = install("a/java", "openjdk 17.0.15 2025-04-15")
    assert programs.find_java(tmp_path) == newer


@pytest.mark.parametrize(("data_version", "chosen"), [(None, "16"), (15, "15"), (18, None)])
def test_data_gets_the_postgres_version_that_made_it(install, tmp_path, data_version, chosen):
    for version in (15, 16):
        install(f"{version}/postgres", f"postgres (PostgreSQL) {version}.4 (Debian)")
        install(f"{version}/initdb")
    assert programs.find_postgres(tmp_path, data_version) == (chosen and tmp_path / chosen)
