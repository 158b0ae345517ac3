"""A short run of the fault suite. `benchmarks/faults.py` makes the long ones."""

import pytest

from tests.faults import faults
from tests.faults.checks import CHECKS
from tests.faults.cluster import cluster, small_disk
from tests.faults.trial import trial

# The successor of list_groups hangs after a broker's restart.
pytestmark = pytest.mark.filterwarnings("ignore:list_groups")

PLAN = (
    faults.undecodable_event,
    faults.kill_gateway,
    faults.store_away_after_end,
    faults.postgres_away_after_end,
    faults.kill_recogniser,
    faults.frozen_stream_wakes,
    faults.full_disk,
    faults.kill_everything,
)


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    impatient = {"dead_worker_s": 6, "reclaims": 10}
    with small_disk(folder), cluster(folder, **impatient) as it, trial(it, 1, outage_s=4) as run:
        for fault in PLAN:
            if fault is not faults.full_disk or folder.is_mount():
                fault(run)
        run.settle()
        return run.judge()


@pytest.mark.parametrize("check", [*(c.__name__ for c in CHECKS), "no_stale_row_is_written"])
def test_under_faults(complaints, check):
    assert check in complaints
    assert complaints[check] == []
