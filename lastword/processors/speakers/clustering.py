"""Decides how many people spoke, and which of them said each utterance."""

import itertools

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from lastword.processors.speakers.networks import Floats

Labels = NDArray[np.intp]

# Shorter utterances resemble each other more than their speakers. They only join a speaker.
TELLING_S = 0.8
# Linkage costs the square of its input, so it takes a block at a time and leaves a few groups.
BLOCK, GROUPS_PER_BLOCK = 600, 32
# The centroid of little speech is far from every other by chance. Divided by its seconds of speech,
# this is how much its squared distances must exceed the threshold's: about twice what chance adds.
DOUBT_S = 1.0
# The log odds that one unit of cosine similarity is worth, in an utterance of one second.
EVIDENCE = 80.0
# How far the segmentation is believed when it says that the voice stays, or changes.
LEAST_CHANCE = 0.1


def find_speakers(
    voices: Floats, speech_s: Floats, continues: Floats, threshold: float, speakers: int | None
) -> Labels:
    """A label for each utterance. They are in time order, and `voices` are unit vectors."""
    if len(voices) < 2:
        return np.zeros(len(voices), np.intp)
    # With too few telling utterances for the speakers, the longest of the others have to do.
    telling = speech_s >= min(TELLING_S, np.sort(speech_s)[-min(speakers or 1, len(voices))])

    labels = _small_groups(voices[telling], max(GROUPS_PER_BLOCK, speakers or 0))
    groups = _groups(voices[telling], speech_s[telling], labels)
    for _ in range(2):
        labels = (voices @ _unit(_merged(*groups, threshold, speakers)).T).argmax(axis=1)
        centroids, totals_s = _groups(voices[telling], speech_s[telling], labels[telling])
        # Everybody's hums and laughs gather in one group, around a few long ones. So a group that
        # draws mostly brief utterances is doubted more when the merging is done again.
        shares = [telling[labels == label].mean() for label in np.unique(labels[telling])]
        groups = centroids, totals_s * np.minimum(2 * np.array(shares, np.float32), 1)
    evidence = EVIDENCE * speech_s[:, None] * (voices @ _unit(centroids).T)
    return _likeliest_path(evidence, continues)


def _small_groups(voices: Floats, per_block: int) -> Labels:
    """Many more groups than there are speakers, so that each is of one voice."""
    if len(voices) <= per_block:
        return np.arange(len(voices))
    blocks = np.array_split(voices, -(-len(voices) // BLOCK))
    return np.concatenate(
        [
            number * per_block + fcluster(linkage(block, "ward"), per_block, "maxclust")
            for number, block in enumerate(blocks)
        ]
    )


def _groups(voices: Floats, speech_s: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Each group's centroid and its seconds of speech."""
    groups = [labels == label for label in np.unique(labels)]
    return (
        np.stack([np.average(voices[group], 0, speech_s[group]) for group in groups]),
        np.array([speech_s[group].sum() for group in groups]),
    )


def _merged(centroids: Floats, speech_s: Floats, threshold: float, speakers: int | None) -> Floats:
    """Merges groups until all are clearly apart, or until `speakers` are left.

    Pairs go in Ward's order, the least added scatter first, and those not clearly apart before
    any that are.
    """
    count = len(centroids)
    alive = np.ones(count, bool)
    alike, apart = np.full((2, count, count), np.inf, np.float32)

    def compare(group: int) -> None:
        squares = np.square(centroids - centroids[group]).sum(axis=1)
        doubt = 1 / speech_s + 1 / speech_s[group]
        costs = np.where(alive & (np.arange(count) != group), squares / doubt, np.inf)
        near = squares <= threshold**2 + DOUBT_S * doubt
        alike[group] = alike[:, group] = np.where(near, costs, np.inf)
        apart[group] = apart[:, group] = costs

    for group in range(count):
        compare(group)
    for _ in range(count - (speakers or 1)):
        costs = alike if alike.min() < np.inf or not speakers else apart
        kept, gone = divmod(int(costs.argmin()), count)
        if costs[kept, gone] == np.inf:
            break
        centroids[kept] = np.average(centroids[[kept, gone]], 0, speech_s[[kept, gone]])
        speech_s[kept] += speech_s[gone]
        alive[gone] = False
        alike[gone] = alike[:, gone] = apart[gone] = apart[:, gone] = np.inf
        compare(kept)
    return centroids[alive]


def _likeliest_path(evidence: Floats, continues: Floats) -> Labels:
    """Viterbi's algorithm: a brief "yes" leans on its neighbours, a long utterance on itself."""
    chances = continues.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    same = np.eye(evidence.shape[1])
    merits, origins = evidence[0].astype(float), []
    for scores, odds in zip(evidence[1:], np.log(chances / (1 - chances))[1:], strict=True):
        ways = merits + odds * same
        origins.append(ways.argmax(axis=1))
        merits = ways.max(axis=1) + scores
    path = itertools.accumulate(
        reversed(origins), lambda speaker, origin: origin[speaker], initial=merits.argmax()
    )
    return np.array(list(path))[::-1]


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    return unit
