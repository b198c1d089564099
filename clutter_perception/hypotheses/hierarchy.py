"""Average-linkage merging of patches on their learned affinity, and the nodes of that tree that last."""

import numpy as np

from ..compiled import int64, kernel

SMALLEST_CELLS = 24
_WEAKEST_LINK = 0.04
_STABLE_GROWTH, _STABLE_DROP = 1.25, 0.08  # a node counts if it then grows by this factor, or by a much weaker link
_LINK_PRIOR_CELLS = 1.0  # a short border is weak evidence
_DOUBTFUL_LINK = 0.6


@kernel
def _average_linkage(
    count: int, pairs: np.ndarray, length: np.ndarray, affinity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge the best link until none is left. Returns (M, 2) the clusters kept and absorbed, and each link."""
    first, second = np.empty(len(pairs), np.int32), np.empty(len(pairs), np.int32)
    weight, total, link = length.copy(), np.empty(len(pairs)), np.empty(len(pairs), np.float32)
    for edge in range(len(pairs)):
        first[edge], second[edge], total[edge] = pairs[edge, 0], pairs[edge, 1], length[edge] * affinity[edge]
        link[edge] = total[edge] / (weight[edge] + _LINK_PRIOR_CELLS)
    merges, links, done, live = np.empty((count, 2), np.int64), np.empty(count), 0, len(pairs)
    seen, touched, bits = np.full(count, -1), np.empty(len(pairs) + 1, np.int64), link.view(np.int32)
    flags = np.zeros(len(pairs) // 8 * 8 + 8, np.uint8)
    words = flags.view(np.uint64)
    while live > 0:
        key = 0
        for edge in range(live):  # the bits of a positive float sort as it does, and an integer maximum vectorises
            key = max(key, int64(bits[edge]) << 32 | edge)
        best = key & 0xFFFFFFFF
        strongest = link[best]
        if strongest < _WEAKEST_LINK:
            break
        kept, absorbed, n = first[best], second[best], 0
        merges[done, 0], merges[done, 1], links[done] = kept, absorbed, strongest
        done += 1
        for edge in range(live):
            a, b = first[edge], second[edge]
            flags[edge] = (a == kept) | (a == absorbed) | (b == kept) | (b == absorbed)
        for word in range((live + 7) // 8):  # few are flagged, so eight are tested at once
            for edge in range(8 * word, min(8 * word + 8, live) if words[word] else 0):
                touched[n] = edge
                n += flags[edge]
        for edge in touched[:n]:
            other = second[edge] if first[edge] == kept or first[edge] == absorbed else first[edge]
            first[edge], second[edge], twin = kept, other, seen[other]
            if edge == best:
                link[edge] = -1
            elif twin < 0:
                seen[other] = edge
            else:
                weight[twin], total[twin] = weight[twin] + weight[edge], total[twin] + total[edge]
                link[twin], link[edge] = total[twin] / (weight[twin] + _LINK_PRIOR_CELLS), -1
        for i in range(n - 1, -1, -1):
            edge = touched[i]
            seen[second[edge]] = -1
            if link[edge] < 0:
                live -= 1
                first[edge], second[edge], link[edge] = first[live], second[live], link[live]
                weight[edge], total[edge] = weight[live], total[live]
    return merges[:done], links[:done]


@kernel
def stable_nodes(
    cells: np.ndarray, pairs: np.ndarray, length: np.ndarray, affinity: np.ndarray, structure: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The members and starts of the stable nodes. A cluster is a linked list that starts at its own index."""
    count = len(cells)
    merges, links = _average_linkage(count, pairs, length, affinity)
    following, last, patches = np.full(count, -1), np.arange(count), np.ones(count, np.int64)
    size, born, reported = cells.copy(), np.ones(count), np.zeros(count)
    heads, starts, found = np.empty(2 * count, np.int64), np.zeros(2 * count + 1, np.int64), 0
    for step in range(len(merges) + count):
        merging = step < len(merges)
        kept, absorbed = (merges[step, 0], merges[step, 1]) if merging else (step - len(merges), step - len(merges))
        for cluster in (kept, absorbed):
            stable = not merging or born[cluster] - links[step] > _STABLE_DROP
            stable |= size[kept] + size[absorbed] > _STABLE_GROWTH * size[cluster]
            stable |= size[cluster] > _STABLE_GROWTH * reported[cluster] and born[cluster] < _DOUBTFUL_LINK
            lone = patches[cluster] == 1 and (structure[cluster] > 0.5 or (merging and links[step] > 0.5))
            if stable and not lone and size[cluster] >= max(SMALLEST_CELLS, reported[cluster] + 1):
                heads[found], starts[found + 1] = cluster, starts[found] + patches[cluster]
                reported[cluster] = size[cluster]
                found += 1
        if merging:
            following[last[kept]], last[kept], born[kept] = absorbed, last[absorbed], links[step]
            reported[kept] = max(reported[kept], reported[absorbed])
            size[kept], patches[kept] = size[kept] + size[absorbed], patches[kept] + patches[absorbed]
            size[absorbed] = 0
    listed = np.empty(starts[found], np.int64)
    for node in range(found):
        patch = heads[node]
        for i in range(starts[node], starts[node + 1]):
            listed[i], patch = patch, following[patch]
    return listed, starts[: found + 1]
