"""Clustering and pooling on a graph of regions."""

import numpy as np

from ..compiled import float32, kernel, uint32


@kernel
def root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def components(count: int, pairs: np.ndarray, joined: np.ndarray) -> tuple[np.ndarray, int]:
    """Each node's connected component over the joined pairs, and how many there are."""
    parent = np.arange(count)
    for edge in range(len(pairs)):
        if joined[edge]:
            a, b = root(parent, pairs[edge, 0]), root(parent, pairs[edge, 1])
            parent[max(a, b)] = min(a, b)
    labels, found = np.empty(count, np.int64), 0
    for node in range(count):
        if parent[node] == node:
            labels[node] = found
            found += 1
        else:
            labels[node] = labels[parent[node]]
    return labels, found


@kernel
def dbscan(weights: np.ndarray, pairs: np.ndarray, close: np.ndarray, core_weight: float) -> tuple[np.ndarray, int]:
    """DBSCAN, with the close pairs as neighbourhoods. A noise node is a cluster of its own."""
    density = weights.copy()
    for edge in range(len(pairs)):
        if close[edge]:
            density[pairs[edge, 0]] += weights[pairs[edge, 1]]
            density[pairs[edge, 1]] += weights[pairs[edge, 0]]
    joined, attached = np.zeros(len(pairs), np.bool_), np.zeros(len(weights), np.bool_)
    for edge in range(len(pairs)):
        a, b = pairs[edge, 0], pairs[edge, 1]
        sparser = a if density[a] < density[b] else b
        if close[edge] and max(density[a], density[b]) >= core_weight and not attached[sparser]:
            joined[edge] = True
            attached[sparser] = density[sparser] < core_weight  # a border node joins one cluster only
    return components(len(weights), pairs, joined)


@kernel
def pool(values: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """(N, F) rows summed by label to (count, F)."""
    sums = np.zeros((count, values.shape[1]))
    for row in range(len(labels)):
        total, value = sums[labels[row]], values[row]
        for column in range(len(value)):
            total[column] += value[column]
    return sums


@kernel
def members_of(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes in order of label, and where each label starts among them."""
    starts = np.zeros(count + 1, np.int64)
    for label in labels:
        starts[label + 1] += 1
    for label in range(count):
        starts[label + 1] += starts[label]
    nodes, filled = np.empty(len(labels), np.int64), starts.copy()
    for node in range(len(labels)):
        nodes[filled[labels[node]]] = node
        filled[labels[node]] += 1
    return nodes, starts


@kernel
def diffuse(values: np.ndarray, mass: np.ndarray, pairs: np.ndarray, conductance: np.ndarray, steps: int) -> np.ndarray:
    """(N, F) float32 rows averaged with their neighbours', `steps` times over."""
    weight = mass.astype(np.float32)
    for edge in range(len(pairs)):
        weight[pairs[edge, 0]] += conductance[edge]
        weight[pairs[edge, 1]] += conductance[edge]
    current, following = values.copy(), np.empty_like(values)
    width = values.shape[1]
    for _ in range(steps):
        for node in range(len(mass)):
            own = float32(mass[node]) / weight[node]
            for column in range(width):
                following[node, column] = own * current[node, column]
        for edge in range(len(pairs)):
            a, b = uint32(pairs[edge, 0]), uint32(pairs[edge, 1])
            to_a, to_b = float32(conductance[edge]) / weight[a], float32(conductance[edge]) / weight[b]
            for column in range(width):
                following[a, column] += to_a * current[b, column]
                following[b, column] += to_b * current[a, column]
        current, following = following, current
    return current
