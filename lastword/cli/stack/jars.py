"""Apache Kafka's jars, fetched from Maven Central and pinned by SHA-256."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock
from rich.progress import BarColumn, DownloadColumn, Progress

from lastword.cli.stack.errors import StackError
from lastword.cli.stack.progress import console


@dataclass(frozen=True)
class Jar:
    sha256: str
    size_bytes: int
    coordinates: str

    @property
    def repository_path(self) -> str:
        group, artifact, version = self.coordinates.split(":")
        return f"{group.replace('.', '/')}/{artifact}/{version}/{artifact}-{version}.jar"

    def path(self, cache_dir: Path) -> Path:
        return cache_dir / "jars" / Path(self.repository_path).name

    def is_intact(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def pinned_jars() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return [Jar(sha256, int(size), coordinates) for sha256, size, coordinates in rows]


def missing_jars(jars: list[Jar], cache_dir: Path) -> list[Jar]:
    """Those that are not in the cache, or that have changed there."""
    return [jar for jar in jars if not jar.is_intact(jar.path(cache_dir))]


def fetch_jars(jars: list[Jar], cache_dir: Path, repository_url: str | None = None) -> list[Path]:
    """The jars' paths in the cache, after downloading what is missing."""
    (cache_dir / "jars").mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir / "jars.lock"):
        if missing := missing_jars(jars, cache_dir):
            _download_all(missing, cache_dir, repository_url or _maven_central_url())
    return [jar.path(cache_dir) for jar in jars]


def _maven_central_url() -> str:
    from jgo.constants import MAVEN_CENTRAL_URL  # Slow to import, and needed only once.

    return str(MAVEN_CENTRAL_URL)


def _download_all(jars: list[Jar], cache_dir: Path, repository_url: str) -> None:
    total_bytes = sum(jar.size_bytes for jar in jars)
    console.print(f"Downloading Apache Kafka ({total_bytes / 1e6:.0f} MB)")
    with (
        Progress(BarColumn(), DownloadColumn(), console=console, transient=True) as progress,
        ThreadPoolExecutor(max_workers=6) as pool,
        # Closed before the pool is waited for, so that Ctrl-C ends the downloads.
        httpx.Client(base_url=repository_url, follow_redirects=True, timeout=30) as client,
    ):
        advance = partial(progress.advance, progress.add_task("", total=total_bytes))
        list(pool.map(lambda jar: _download(client, jar, jar.path(cache_dir), advance), jars))


def _download(client: httpx.Client, jar: Jar, path: Path, advance: Callable[[int], None]) -> None:
    unchecked = path.with_suffix(".part")
    try:
        with client.stream("GET", jar.repository_path) as response, unchecked.open("wb") as file:
            for block in response.raise_for_status().iter_bytes():
                advance(file.write(block))
                if file.tell() > jar.size_bytes:
                    break
        if not jar.is_intact(unchecked):
            raise StackError(
                f"The download of {jar.coordinates} does not have its pinned SHA-256, and was "
                "refused. Check for a proxy that alters downloads, then try again."
            )
        unchecked.replace(path)
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise StackError(
            f"Could not download {jar.coordinates} ({cause}). Check the network, "
            "or set LASTWORD_KAFKA_SERVERS to use an existing Kafka."
        ) from error
    finally:
        unchecked.unlink(missing_ok=True)
