"""Find the cycles in a graph of any depth."""

from collections.abc import Iterable, Iterator, Mapping


def find_cycles(edges: Mapping[str, Iterable[str]]) -> Iterator[list[str]]:
    """Cycles that share no node, each as a walk that ends where it began. None means the graph has none."""
    done: set[str] = set()
    for root in edges:
        # The walk so far, in order, with the edges of each node that are still to be followed.
        walk = {} if root in done else {root: iter(edges[root])}
        while walk:
            node = next(walk[next(reversed(walk))], None)
            if node is None:
                done.add(walk.popitem()[0])
            elif node in walk:
                cycle = [node]
                while node in walk:
                    cycle.append(walk.popitem()[0])
                done.update(cycle)
                yield cycle[::-1]
            elif node not in done and node in edges:
                walk[node] = iter(edges[node])
