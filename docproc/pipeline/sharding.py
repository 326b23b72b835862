"""Dividing a run's files into shards."""

import heapq
import math
from collections.abc import Iterator, Sequence

from docproc.storage.source import SourceFile

_MOST_WORK = 16  # in a local shard, where a file counts for one and each megabyte for one more
_BYTES_A_PAGE = 250_000


def divide(files: Sequence[SourceFile], workers: int) -> Iterator[list[SourceFile]]:
    """Small shards of files in order, for one machine. They shrink, so that the workers finish together."""
    work_left = sum(map(_work, files))
    shard: list[SourceFile] = []
    work = 0
    for file in files:
        shard.append(file)
        work += _work(file)
        if work >= min(_MOST_WORK, work_left // (3 * workers)):
            yield shard
            work_left, shard, work = work_left - work, [], 0
    if shard:
        yield shard


def balance(files: Sequence[SourceFile], most_shards: int, shard_pages: int) -> list[list[SourceFile]]:
    """Few shards of equal work, for a scheduler, where each costs new processes and loading the models."""
    count = min(most_shards, len(files), math.ceil(sum(map(_likely_pages, files)) / shard_pages))
    shards: list[list[SourceFile]] = [[] for _ in range(count)]
    loads = [(0, number) for number in range(count)]
    for file in sorted(files, key=_likely_pages, reverse=True):
        load, number = loads[0]
        shards[number].append(file)
        heapq.heapreplace(loads, (load + _likely_pages(file), number))
    return shards


def _work(file: SourceFile) -> int:
    return 1 + min(file.size // 1_000_000, _MOST_WORK)


def _likely_pages(file: SourceFile) -> int:
    return (file.first_seen and file.first_seen.page_count) or 1 + file.size // _BYTES_A_PAGE
