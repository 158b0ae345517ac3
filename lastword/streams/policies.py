"""A record of which settings decided which events, without which a replay could not repeat them."""

from lastword.schemas.codec import encode
from lastword.schemas.topics import Topic
from lastword.streams.meeting import Policy, PolicyApplied


class PolicyRecord:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._partitions: set[int] = set()
        self._unsent: list[PolicyApplied] = []

    def note(self, meeting_id: str, partition: int, offset: int) -> None:
        if partition not in self._partitions:
            self._partitions.add(partition)
            self._unsent.append(
                PolicyApplied(
                    meeting_id=meeting_id, partition=partition, offset=offset, policy=self._policy
                )
            )

    def forget(self) -> None:
        """After a rebalance, a worker with other settings may have had a turn."""
        self._partitions.clear()

    def take(self) -> list[tuple[Topic, bytes, bytes, int | None]]:
        unsent, self._unsent = self._unsent, []
        return [(Topic.POLICIES, str(p.offset).encode(), encode(p), p.partition) for p in unsent]
