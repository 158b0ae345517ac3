"""Lets root run PostgreSQL, which refuses to run as root.

Switching user is not enough: PostgreSQL opens its files by absolute path, and both its data and
its programs may lie under a folder that only root can enter, such as /root.
"""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lastword.cli.stack.errors import StackError

_NOBODY = 65534


@dataclass(frozen=True)
class Account:
    launcher: tuple[str, ...]  # Goes before the command.
    owner: int | None  # Who must own the data, if that needs arranging.

    def give(self, folder: Path) -> None:
        if self.owner is not None and folder.stat().st_uid != self.owner:
            # The top goes last, so that an interrupted handover is redone.
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self.owner, self.owner, follow_symlinks=False)


def _nobody_with(capability: str) -> Account:
    launcher = (
        "setpriv",
        f"--reuid={_NOBODY}",
        f"--regid={_NOBODY}",
        "--clear-groups",
        f"--inh-caps=+{capability}",
        f"--ambient-caps=+{capability}",
        "--securebits=+no_setuid_fixup",  # Or access(2) would ignore the capability.
        "--no-new-privs",
    )
    return Account(launcher, _NOBODY)


# Least privilege first. Docker withholds the first capability and forbids user namespaces, but
# grants the second; some sandboxes have no ambient capabilities at all.
ACCOUNTS_FOR_ROOT = (
    _nobody_with("dac_read_search"),
    _nobody_with("dac_override"),
    Account(("unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"), owner=0),
)


def account_for(postgres: Path) -> Account:
    if os.geteuid() != 0:
        return Account((), None)
    for account in ACCOUNTS_FOR_ROOT:
        probe = [*account.launcher, str(postgres), "--version"]
        if shutil.which(probe[0]) and subprocess.run(probe, capture_output=True).returncode == 0:
            return account
    raise StackError(
        "PostgreSQL refuses to run as root, and neither setpriv nor unshare can switch user here. "
        "Run Lastword as an ordinary user, or set LASTWORD_DATABASE_URL."
    )
