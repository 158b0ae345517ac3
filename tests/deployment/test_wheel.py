import subprocess
import sys
import zipfile

from tests.deployment.compose import ROOT


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    """The page, the migrations, the schemas and Kafka's settings are not Python."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    files = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "lastword").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "lastword/gateway/web/index.html" in files
    with zipfile.ZipFile(wheel) as archive:
        assert files - set(archive.namelist()) == set()
