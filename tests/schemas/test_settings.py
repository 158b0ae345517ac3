import re
from pathlib import Path

from lastword.schemas.settings import Settings


def test_the_docs_list_every_setting_and_no_other():
    page = Path(__file__).parents[2].joinpath("docs/configuration.md").read_text("utf-8")
    documented = {name.lower() for name in re.findall(r"LASTWORD_(\w+)", page)}
    assert documented == set(Settings.model_fields)
