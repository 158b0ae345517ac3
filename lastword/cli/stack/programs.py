"""Finds Java and PostgreSQL: the installed ones if they will do, otherwise conda-forge's."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lastword.cli.stack import conda

OLDEST_JAVA = 17  # Kafka 4's minimum.
OLDEST_POSTGRES = 14
FETCHED_JAVA = 21
FETCHED_POSTGRES = 17

_CONDA_JAVA = "lib/jvm/bin/java"
_JAVA_PLACES = ("usr/lib/jvm/*/bin/java", "opt/homebrew/opt/openjdk*/bin/java")
# Debian, Red Hat and Homebrew keep the server's programs off PATH.
_POSTGRES_PLACES = (
    "usr/lib/postgresql/*/bin/postgres",
    "usr/pgsql-*/bin/postgres",
    "opt/homebrew/opt/postgresql@*/bin/postgres",
)


def find_java(cache_dir: Path) -> Path | None:
    java_home = os.environ.get("JAVA_HOME")
    preferred = [Path(java_home, "bin", "java").absolute()] if java_home else []
    for java in (*preferred, *_installed("java", _JAVA_PLACES)):
        if _major_version(java) >= OLDEST_JAVA:
            return java
    prefix = conda.cached_prefix("openjdk", FETCHED_JAVA, cache_dir)
    return prefix and prefix / _CONDA_JAVA


def fetch_java(cache_dir: Path) -> Path:
    return (
        find_java(cache_dir) or conda.fetch_prefix("openjdk", FETCHED_JAVA, cache_dir) / _CONDA_JAVA
    )


def find_postgres(cache_dir: Path, version: int | None) -> Path | None:
    """The folder of PostgreSQL's programs. Existing data needs the major version that made it."""
    for postgres in _installed("postgres", _POSTGRES_PLACES):
        found = _major_version(postgres)
        suits = found == version if version else found >= OLDEST_POSTGRES
        if suits and postgres.with_name("initdb").exists():
            return postgres.parent
    prefix = conda.cached_prefix("postgresql", version or FETCHED_POSTGRES, cache_dir)
    return prefix and prefix / "bin"


def fetch_postgres(cache_dir: Path, version: int | None) -> Path:
    return (
        find_postgres(cache_dir, version)
        or conda.fetch_prefix("postgresql", version or FETCHED_POSTGRES, cache_dir) / "bin"
    )


def _installed(name: str, places: tuple[str, ...]) -> Iterator[Path]:
    if on_path := shutil.which(name):
        yield Path(on_path).absolute()
    for pattern in places:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_version(program: Path) -> int:
    """0 for a program that does not run, and for Java 8, which has no --version."""
    try:
        answer = subprocess.run([program, "--version"], capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return 0
    match = re.search(rb" (\d+)", answer.stdout)
    return int(match[1]) if match else 0
