"""Decides how many people spoke, and which of them said each utterance."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage


def find_speakers(voices, lengths_s, continues, threshold, speakers):
    long = np.flatnonzero(lengths_s >= 1.5)
    long = long[:: len(long) // 2000 + 1]
    if len(long) < 2:
        return np.zeros(len(voices), int)
    labels = fcluster(linkage(voices[long], "ward"), speakers or 12, "maxclust")
    groups = [long[labels == label] for label in np.unique(labels)]
    while True:
        centroids = np.stack([voices[group].mean(axis=0) for group in groups])
        distances = np.linalg.norm(centroids[:, None] - centroids, axis=2) + 9 * np.eye(len(groups))
        one, other = np.unravel_index(distances.argmin(), distances.shape)
        if speakers or distances.min() > threshold or len(groups) == 1:
            return (voices @ centroids.T).argmax(axis=1)
        groups[one] = np.concatenate([groups[one], groups[other]])
        del groups[other]
