"""Words a refused setting by its variable's name. The value is left out: it may be a secret."""

import re

from pydantic import ValidationError
from pydantic_settings import SettingsError

from lastword.schemas.settings import Settings


def variable(field: object) -> str:
    return f"LASTWORD_{field}".upper()


def settings_problems(error: Exception) -> list[str]:
    """A sentence for each invalid setting; none if the error is about something else."""
    if isinstance(error, ValidationError) and error.title == Settings.__name__:
        return [
            f"{variable(fault['loc'][0]) if fault['loc'] else 'A setting'} is invalid: "
            f"{fault['msg'].rstrip('.')}."
            for fault in error.errors()
        ]
    if isinstance(error, SettingsError) and (field := re.search(r'field "(\w+)"', str(error))):
        return [f"{variable(field[1])} is invalid: write it as JSON, such as [15, 30]."]
    return []
