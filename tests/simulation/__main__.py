"""Simulate many meetings, or print the timeline of one."""

import argparse
import os
import sys
import time
from collections import Counter
from multiprocessing import Pool

from tests.simulation.invariants import violations
from tests.simulation.world import World


def simulate(seed):
    started_s = time.process_time()
    world = World(seed)
    found = violations(world)
    counts = {"meetings": 1, "events": len(world.stream.log), "faults": len(world.notes)}
    return seed, found, counts | {"failed": bool(found), "CPU s": time.process_time() - started_s}


def run_many(seeds, processes):
    totals = Counter()
    with Pool(processes) as pool:
        for seed, found, counts in pool.imap(simulate, seeds, chunksize=50):
            totals.update(counts)
            for name, violation in found.items():
                print(f"--seed {seed}: {name}: {violation}", flush=True)
            if totals["meetings"] % 1000 == 0 or totals["meetings"] == len(seeds):
                print(", ".join(f"{n:,.0f} {name}" for name, n in totals.items()), flush=True)
    return totals["failed"]


def show_one(seed):
    world = World(seed)
    print(world.policy, world.timeline(), sep="\n")
    for name, violation in (found := violations(world)).items():
        print(f"{name}: {violation}")
    return len(found)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--meetings", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--seed", type=int, help="print this meeting's timeline")
    args = parser.parse_args()
    if args.seed is not None:
        return show_one(args.seed)
    return run_many(range(args.first_seed, args.first_seed + args.meetings), args.processes)


if __name__ == "__main__":
    sys.exit(1 if main() else 0)
