"""Programs that the machine lacks, installed from conda-forge into the cache."""

import asyncio
import shutil
from pathlib import Path

from filelock import FileLock

from lastword.cli.stack.errors import StackError
from lastword.cli.stack.progress import console


def cached_prefix(package: str, version: int, cache_dir: Path) -> Path | None:
    prefix = _prefix(package, version, cache_dir)
    return prefix if _finished_mark(prefix).exists() else None


def fetch_prefix(package: str, version: int, cache_dir: Path) -> Path:
    """A folder that holds this major version of the package, and all that it needs."""
    prefix = _prefix(package, version, cache_dir)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / "lock"):
        if not _finished_mark(prefix).exists():
            console.print(f"Downloading {package} {version} from conda-forge")
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_install(f"{package} {version}.*", prefix))
            except Exception as error:  # rattler's errors share no narrower base.
                cause = " ".join(str(error).split())
                raise StackError(
                    f"Could not fetch {package} {version} from conda-forge ({cause}). "
                    "Check the network, or install it with the system's package manager."
                ) from error
            _finished_mark(prefix).touch()
    return prefix


def _prefix(package: str, version: int, cache_dir: Path) -> Path:
    return cache_dir / "conda" / f"{package}-{version}"


def _finished_mark(prefix: Path) -> Path:
    # Packages have their prefix written into them, so it cannot be built elsewhere and renamed.
    return prefix / ".finished"


async def _install(spec: str, prefix: Path) -> None:
    import rattler  # Slow to import, and needed only once.

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads, show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=True)
    shutil.rmtree(downloads)
