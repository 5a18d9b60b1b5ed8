"""Drawing accounts at random, when the API can only be asked about ids.

Every id in use has the same chance, however old the account and however crowded its neighbourhood. Walking on from a
random id, or from a clan or a leaderboard, would favour some kinds of player.
"""

import heapq
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence, Sized
from contextlib import aclosing
from itertools import islice
from math import gcd
from statistics import median

from pullweight.fetch.jobs import ahead
from pullweight.fetch.wargaming import IDS_IN_A_REQUEST

# How far through the shuffle an id comes, from 0 to 1, and the id.
Draw = tuple[float, int]

_NARROWEST_BLOCK = 512
_WIDEST_BLOCK = 25_000_000
_BLOCK_GROWTH = 0.3
_SURVEY_ROUNDS = 4
# Where a block in use gives this many hits, one that gives none is taken to be empty.
_CONVINCING_HITS = 8
_GOLDEN_SECTION = (5**0.5 - 1) / 2


async def blocks_in_use(ids: range, existing: Callable[[list[int]], Awaitable[Sized]]) -> list[range]:
    """The parts of a region's ids that hold accounts. Most of its range has never been given out."""
    blocks = list(_blocks(ids))
    probes = [_shuffled(block, 0) for block in blocks]
    hits = [0] * len(blocks)

    async def probe(place: int) -> tuple[int, int]:
        return place, len(await existing([id for _, id in islice(probes[place], IDS_IN_A_REQUEST)]))

    async with aclosing(ahead([*range(len(blocks))] * _SURVEY_ROUNDS, probe)) as survey:
        async for place, found in survey:
            hits[place] += found
            if place == len(blocks) - 1 and any(hits) and median(filter(None, hits)) >= _CONVINCING_HITS:
                break
    # A neighbour may hold the newest few accounts, and a narrow gap costs little to search.
    return [
        block
        for place, block in enumerate(blocks)
        if any(hits[max(place - 1, 0) : place + 2]) or (len(block) < _WIDEST_BLOCK and any(hits[place:]))
    ]


def shuffled(blocks: Sequence[range], after: Draw) -> Iterator[Draw]:
    """Each id once, in a fixed order of which any beginning is spread evenly over all of them."""
    return (draw for draw in heapq.merge(*(_shuffled(block, after[0]) for block in blocks)) if draw > after)


def _blocks(ids: range) -> Iterator[range]:
    """Ids are given out from the start of the range, so the blocks are finest there."""
    start = ids.start
    while start < ids.stop:
        width = min(max(_NARROWEST_BLOCK, int((start - ids.start) * _BLOCK_GROWTH)), _WIDEST_BLOCK)
        yield range(start, min(start + width, ids.stop))
        start += width


def _shuffled(block: range, share: float) -> Iterator[Draw]:
    """Steps of the golden section round the block, from about `share` of the way through."""
    chance, size = random.Random(block.start), len(block)
    first, delay = int(chance.random() * size), chance.random()
    stride = round(size * _GOLDEN_SECTION)
    while gcd(stride, size) != 1:
        stride += 1
    for step in range(max(int(share * size) - 1, 0), size):
        yield (step + delay) / size, block[(first + step * stride) % size]
