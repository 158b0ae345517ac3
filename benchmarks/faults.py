"""Injects faults into a real stack with meetings in flight, and checks that nothing is lost.

python -m benchmarks.faults kills --rounds 3
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path

from tests.faults import faults
from tests.faults.cluster import cluster, small_disk
from tests.faults.trial import trial

RESUME_WITHIN_S = 30

# One round of each plan. In a storm, a fault does not wait for the recovery from the one before.
PLANS = {
    "kills": faults.KILLS,
    "storm": [
        *[faults.kill_any_role] * 14,
        *[faults.kill_stream] * 4,
        *[faults.kill_gateway, faults.kill_postgres, faults.undecodable_event] * 3,
        *[faults.kill_kafka] * 2,
        faults.kill_everything,
    ],
    "outages": [
        faults.postgres_away_after_end,
        faults.store_away_after_end,
        faults.kafka_away_after_end,
        faults.full_disk,
    ],
    "traps": [
        *[faults.frozen_stream_wakes] * 2,
        faults.recovery_from_a_compacted_changelog,
        faults.rebalance_during_a_long_job,
        faults.job_kills_its_workers,
    ],
}
SENTENCES = (
    "The budget is approved for the coming year. We will meet again on Monday.",
    "Please send the report to the whole team. The last word is yours.",
)


def inject(run, plan, overlap):
    """Yields each fault's name and, for a lone kill, the seconds until all was done again."""
    for fault in plan:
        fault(run)
        if overlap:
            time.sleep(run.chance.uniform(0.5, 4))
            yield fault.__name__, None
        else:
            rested_s = run.settle()
            yield fault.__name__, rested_s - run.killed_s if fault in faults.KILLS else None
            run.cluster.wait_until_whole()


def measure(folder, options):
    # With no model there, the speakers' job still runs, and reports that.
    model = os.environ.get("LASTWORD_SPEAKER_MODEL", str(folder / "none.onnx"))
    settings, speech = {"diarizer": "live", "speaker_model": model}, None
    if options.whisper:
        from tests.voices import say

        settings["whisper_model"], speech = options.whisper, [say(text) for text in SENTENCES]
    plan = [f for name in options.plans for f in PLANS.get(name) or [getattr(faults, name)]]
    if not folder.is_mount() and faults.full_disk in plan:
        print("Leaving out the full disk, since a tmpfs cannot be mounted here.")
        plan.remove(faults.full_disk)
    counts, seconds, loads = Counter(), defaultdict(list), []
    with (
        cluster(folder, **settings) as it,
        trial(it, options.seed, options.outage_s, speech) as run,
    ):
        began_s = time.monotonic()
        try:
            for _ in range(options.rounds):
                run.chance.shuffle(plan)
                for name, took_s in inject(run, plan, overlap="storm" in options.plans):
                    counts[name] += 1
                    seconds[name] += [took_s] if took_s else []
                    loads.append(os.getloadavg()[0])
                    print(
                        f"{time.monotonic() - began_s:5.0f} s  {name}",
                        f"{took_s:.1f} s" if took_s else "",
                        flush=True,
                    )
                run.settle()
        except AssertionError as error:
            run.complain("the_stack_recovers", [repr(error)])
        complaints, meetings = run.judge(), run.traffic.meetings

    print(f"\n{counts.total()} faults, {len(meetings)} meetings,", end=" ")
    print(f"{sum(len(meeting.acknowledged) for meeting in meetings)} acknowledged chunks.")
    print(f"Load: median {statistics.median(loads or [0]):.1f} on {os.cpu_count()} cores.")
    for name, count in sorted(counts.items()):
        print(f"{count:4} {name}", *(f"{took_s:.1f}" for took_s in sorted(seconds[name])))
        for took_s in seconds[name]:
            late = took_s > RESUME_WITHIN_S
            complaints["work_resumes_in_time"] += [f"{name}: {took_s:.1f} s"] if late else []
    for check, found in complaints.items():
        print(f"{len(found):4} against {check}", *found[:5], sep="\n       ")
    return not any(complaints.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plans", nargs="+", help=f"{', '.join(PLANS)}, or the name of a fault")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--outage-s", type=float, default=120)
    parser.add_argument("--whisper", metavar="MODEL", help="use Whisper, on synthesised speech")
    parser.add_argument("--logs", type=Path, help="keep the processes' logs in this folder")
    options = parser.parse_args()
    # Whatever else is set belongs to a real installation, which must not be broken.
    for name in [name for name in os.environ if name.startswith("LASTWORD_")]:
        if name not in ("LASTWORD_CACHE_DIR", "LASTWORD_SPEAKER_MODEL"):
            del os.environ[name]
    fills = {"outages", "full_disk"} & set(options.plans)
    with tempfile.TemporaryDirectory() as name, small_disk(name) if fills else nullcontext():
        try:
            passed = measure(Path(name), options)
        finally:
            if options.logs:
                shutil.copytree(Path(name, "logs"), options.logs, dirs_exist_ok=True)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
