from collections import Counter

import pytest

from lastword.schemas import commands, events
from lastword.schemas.vocabulary import State
from tests.simulation.faults import Fault
from tests.simulation.invariants import INVARIANTS, violations
from tests.simulation.jobs import JOBS
from tests.simulation.world import World

MEETINGS = 1_000


@pytest.fixture(scope="module")
def worlds():
    return [World(seed) for seed in range(MEETINGS)]


@pytest.mark.parametrize("invariant", INVARIANTS)
def test_it_holds_through_every_fault(invariant, worlds):
    """To see a failure's timeline: python -m tests.simulation --seed SEED"""
    by_seed = {seed: violations(world, [invariant]) for seed, world in enumerate(worlds)}
    assert {seed: found for seed, found in by_seed.items() if found} == {}


def test_a_seed_always_gives_the_same_meeting(worlds):
    for seed in range(30):
        assert World(seed).timeline() == worlds[seed].timeline()


def test_the_meetings_meet_every_fault_job_and_state(worlds):
    sent = [message for w in worlds for _, _, each in w.stream.decisions for message in each]
    faults = {note[0] for world in worlds for _, note in world.notes if isinstance(note, tuple)}
    assert faults == set(Fault)
    assert {type(message) for message in sent} >= {*JOBS, commands.JobGivenUp, commands.Alert}
    assert {m.state for m in sent if isinstance(m, commands.MeetingStatus)} == set(State)
    heard = {type(event) for world in worlds for event in world.stream.log}
    assert heard >= {events.DeletionRefused, events.MeetingErased, events.AudioAbandoned}


def test_most_meetings_have_no_excuse_for_a_gap(worlds):
    """Or the invariants would hold for want of anything to check."""
    lose_windows = Counter(
        bool(world.storage.erased or world.stream.row.lost_windows)
        for world in worlds
        if world.truth.acknowledged
    )
    assert lose_windows[False] > MEETINGS / 2
