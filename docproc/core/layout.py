"""One reading order for every source of words, so that a model sees a scan as it sees a digital page."""

from collections.abc import Iterable

from docproc.core.page import Line, Word

_WIDEST_SPACE = 0.9  # in line heights; a wider gap parts two cells
_MOST_SIZE_RATIO = 1.7  # between the heights of neighbours in one phrase


def arrange(words: Iterable[Word], aspect: float) -> tuple[Line, ...]:
    """Group words into lines and rows. `aspect` is the page's width over its height."""
    rows = _rows(_phrases(words, aspect))
    return tuple(Line(tuple(phrase), number) for number, row in enumerate(rows) for phrase in row)


def _phrases(words: Iterable[Word], aspect: float) -> list[list[Word]]:
    """Grow phrases from left to right, each word joining the neighbour that is most level with it."""
    done: list[list[Word]] = []
    growing: list[list[Word]] = []
    for word in sorted(words, key=lambda word: (word.box.left, word.box.top)):
        left, top, _, bottom = word.box
        height = bottom - top
        best, best_offset, in_reach = None, 1.0, []
        for phrase in growing:
            _, last_top, last_right, last_bottom = phrase[-1].box
            last_height = last_bottom - last_top
            gap = (left - last_right) * aspect
            if gap > _WIDEST_SPACE * last_height:
                done.append(phrase)
                continue
            in_reach.append(phrase)
            offset = abs(top + bottom - last_top - last_bottom) / 2
            smaller = min(height, last_height)
            fits = offset < 0.45 * smaller and gap > -1.5 * smaller
            if fits and offset < best_offset and max(height, last_height) <= _MOST_SIZE_RATIO * smaller:
                best, best_offset = phrase, offset
        growing = in_reach
        if best is None:
            growing.append([word])
        else:
            best.append(word)
    return done + growing


def _rows(phrases: list[list[Word]]) -> list[list[list[Word]]]:
    """Put each phrase in the row of its nearest level neighbour, which follows a sloping or curled line."""
    rows: list[list[list[Word]]] = []
    for phrase in sorted(phrases, key=_level):
        offsets = [(_offset(phrase, row), index) for index, row in list(enumerate(rows))[-3:]]
        offset, index = min(offsets, default=(1.0, 0))
        if offset < 0.55:
            rows[index].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase[0].box.left) for row in rows]


def _level(phrase: list[Word]) -> float:
    return (phrase[0].box.centre_y + phrase[-1].box.centre_y) / 2


def _offset(phrase: list[Word], row: list[list[Word]]) -> float:
    """How far, in line heights, the phrase lies above or below the row; 1 if it has no room there."""
    left, right = phrase[0].box.left, phrase[-1].box.right
    nearest, offset = 2.0, 1.0
    for other in row:
        other_left, other_right = other[0].box.left, other[-1].box.right
        gap = max(left, other_left) - min(right, other_right)
        if gap < -0.3 * min(right - left, other_right - other_left):
            return 1.0
        if gap < nearest:
            mine, theirs = (phrase[0], other[-1]) if other_left < left else (phrase[-1], other[0])
            height = max(min(mine.box.height, theirs.box.height), 1e-6)
            nearest, offset = gap, abs(mine.box.centre_y - theirs.box.centre_y) / height
    return offset
