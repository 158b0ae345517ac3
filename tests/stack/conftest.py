import os

import pytest

from lastword.schemas.settings import Settings


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """A user's shell, with a new data folder and the shared cache. Returns a way to add to it."""
    cache_dir = Settings().cache_dir
    for name in [name for name in os.environ if name.startswith("LASTWORD_")]:
        monkeypatch.delenv(name)

    def set_variables(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"LASTWORD_{name.upper()}", str(value))

    set_variables(data_dir=tmp_path / "data", cache_dir=cache_dir, diarizer="none")
    return set_variables
