"""One run: the scripts with no faults, then faults under traffic, then the checks."""

import random
import time
from collections import defaultdict
from contextlib import closing, contextmanager

from tests.faults import tones
from tests.faults.checks import CHECKS, lines, stale_rows
from tests.faults.traffic import Script, Traffic


class Trial:
    def __init__(self, cluster, traffic, scripts, seed, outage_s):
        self.cluster, self.traffic, self.scripts = cluster, traffic, scripts
        self.chance, self.outage_s = random.Random(seed), outage_s
        self.complaints = defaultdict(list)
        self.killed_s = None

    def kill(self, *names):
        self.cluster.kill(*names)
        self.killed_s = time.monotonic()

    def burst(self):
        """A recording and an upload, which between them need every role."""
        return [self.traffic.begin(script) for script in (self.scripts[0], self.scripts[-1])]

    def settle(self):
        """Ends every meeting in flight and two new ones. Returns when the last came to rest."""
        self.burst()
        meetings = self.traffic.hurry()
        assert self.traffic.wait_for(meetings), [m.id for m in meetings if not m.finished_s]
        return max(meeting.finished_s for meeting in meetings)

    def complain(self, check, complaints):
        self.complaints[check] += complaints

    def judge(self):
        self.traffic.finish()
        for meeting in self.traffic.meetings:
            meeting.export = self.traffic.export(meeting)
            for check in CHECKS:
                wrong = check(meeting, self.cluster.store)
                self.complain(check.__name__, [f"{meeting.id}: {wrong}"] if wrong else [])
        self.complain("no_stale_row_is_written", stale_rows(self.cluster))
        return self.complaints


@contextmanager
def trial(cluster, seed, outage_s, speech=None):
    """`speech` is a list of recordings for a real recogniser. The last one is sent as an upload."""
    numbers = [range(6), range(10, 19), range(30, 42), range(60, 74), range(90, 97)]
    recordings = speech or [tones.speak(said) for said in numbers]
    scripts = [Script(samples, upload=samples is recordings[-1]) for samples in recordings]
    cluster.wait_until_whole()
    with closing(Traffic(cluster, seed)) as traffic:
        undisturbed = [traffic.begin(script) for script in scripts]
        assert traffic.wait_for(undisturbed)
        for meeting, said in zip(undisturbed, numbers, strict=False):
            export = meeting.script.expected = traffic.export(meeting)
            heard = [text for *_, text in lines(export)]
            assert heard if speech else heard == [f"word{number}" for number in said], heard
            assert not export["gaps"]
        traffic.flow(scripts)
        yield Trial(cluster, traffic, scripts, seed, outage_s)
