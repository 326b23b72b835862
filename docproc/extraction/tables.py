"""Line items and the tax summary, put together from their tagged cells."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from itertools import product
from math import log

from docproc.core.rules import Amounts, line_multiplies, lines_add_up, tax_matches_rate
from docproc.extraction.candidates import Candidate, Parse, candidates, parse_text
from docproc.extraction.spans import Span, Tagging

Row = dict[str, Candidate]
Options = dict[str, list[Candidate]]

_TAGGED = 0.4  # a cell that is less likely counts only where it makes the row's arithmetic hold
_ARITHMETIC_BONUS = 3.0


def line_items(tagging: Tagging, parsers: Mapping[str, Parse]) -> list[Row]:
    """An item may take several rows, and go on over a page break. The next begins where a cell comes again."""
    numbers = _options_by_row(tagging, "line", parsers)
    descriptions: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for span in tagging.runs("line.description", least=_TAGGED):
        descriptions[span.row].append(span)
    items: list[tuple[list[Span], Options]] = []
    for row in sorted(numbers.keys() | descriptions.keys()):
        spans, options = descriptions[row], numbers[row]
        if not spans and not _tagged(options):
            continue
        if not items or _starts_item(spans, options, *items[-1]):
            items.append(([], defaultdict(list)))
        items[-1][0].extend(spans)
        for cell, found in options.items():
            items[-1][1][cell] += found
    rows = [_description(spans) | _completed(_best_cells(options), parsers) for spans, options in items]
    return [row for row in rows if "amount" in row or {"quantity", "unit_price"} <= row.keys()]


def those_that_add_up(lines: list[Row], amounts: Amounts) -> list[Row]:
    """A tax summary or a heading with its sum is sometimes taken for lines. The rest then make the total."""

    def add_up(some: list[Row]) -> bool:
        return bool(some) and lines_add_up([line["amount"].number for line in some if "amount" in line], amounts)

    if add_up(lines):
        return lines
    bare = [line for line in lines if not {"quantity", "unit_price"} & line.keys()]
    bare.sort(key=lambda line: line["amount"].probability)
    trials = ([line for line in lines if line not in dropped] for dropped in (bare, *([one] for one in bare[:10])))
    return next(filter(add_up, trials), lines)


def _completed(line: Row, parsers: Mapping[str, Parse]) -> Row:
    """A factor that was not tagged is taken from the amount's row, if a word there makes the product hold."""
    missing = {"quantity", "unit_price"} - line.keys()
    if len(missing) != 1 or "amount" not in line or not line["amount"].number:
        return line
    (cell,), place = missing, line["amount"].spans[0]
    taken = {word for candidate in line.values() for word in candidate.spans[0].words}
    free = [
        Span(place.page, (word,), (index,), _TAGGED, True)
        for index, other in enumerate(place.page.lines)
        for word in other.words
        if other.row == place.row[1] and word not in taken and not any(map(str.isalpha, word.text.strip("xX")))
    ]
    return next(filter(_holds, (line | {cell: found} for found in candidates(free, parsers[cell]))), line)


def taxes(tagging: Tagging, parsers: Mapping[str, Parse]) -> list[Row]:
    """One row for each rate. A rate in the totals block takes the tax that stands beside it."""
    by_row = _options_by_row(tagging, "tax", parsers)
    for span in tagging.runs("tax", least=_TAGGED):
        if span.row in by_row and "amount" not in _tagged(by_row[span.row]):
            by_row[span.row]["amount"] += candidates([span], parsers["amount"])
    rows = [row for _, options in sorted(by_row.items()) if "amount" in (row := _best_cells(options))]
    return _without_repeats(rows)


def _without_repeats(rows: list[Row]) -> list[Row]:
    """The totals block and the summary often give the same tax. Equal halves (CGST, SGST) stand row under row."""
    kept: list[Row] = []
    for row in rows:
        page, at = row["amount"].spans[0].row
        twins = [other for other in kept if other["amount"].number == row["amount"].number]
        if twins and not (len(twins) == 1 and twins[0]["amount"].spans[0].row == (page, at - 1) and "rate" in row):
            twins[0].update(row | twins[0])
        else:
            kept.append(row)
    return kept


def _options_by_row(tagging: Tagging, table: str, parsers: Mapping[str, Parse]) -> dict[tuple[int, int], Options]:
    by_row: dict[tuple[int, int], Options] = defaultdict(lambda: defaultdict(list))
    for cell, parse in parsers.items():
        for span in tagging.runs(f"{table}.{cell}", least=0.03):
            by_row[span.row][cell] += candidates([span], parse)
    return by_row


def _tagged(options: Options) -> set[str]:
    return {cell for cell, found in options.items() if any(c.probability >= _TAGGED for c in found)}


def _starts_item(spans: list[Span], options: Options, open_spans: list[Span], open_options: Options) -> bool:
    has = _tagged(open_options)
    if _tagged(options) & has:
        return True
    return bool(spans and spans[0].opens and open_spans and ("amount" in has or "amount" in _tagged(options)))


def _description(spans: list[Span]) -> Row:
    if not spans:
        return {}
    # The box is that of the part on the first page.
    on_first_page = sum((span for span in spans[1:] if span.page is spans[0].page), spans[0])
    text = parse_text(" ".join(span.text for span in spans))
    return {"description": Candidate(text, (on_first_page,), on_first_page.probability)} if text else {}


def _best_cells(options: Options) -> Row:
    choices = []
    for cell, found in options.items():
        likeliest = sorted(found, key=lambda candidate: -candidate.probability)[:3]
        absent = _TAGGED if cell not in _tagged(options) else 0.02
        choices.append([(cell, c, c.probability) for c in likeliest] + [(cell, None, absent)])
    best: tuple[float, Row] = (-float("inf"), {})
    for combination in product(*choices):
        row = {cell: candidate for cell, candidate, _ in combination if candidate}
        if len({candidate.spans[0].words for candidate in row.values()}) == len(row):
            score = sum(log(probability) for _, _, probability in combination) + _ARITHMETIC_BONUS * _holds(row)
            best = max(best, (score, row), key=lambda scored: scored[0])
    return best[1]


def _holds(row: Row) -> bool:
    cells: dict[str, Decimal] = {cell: abs(candidate.number) for cell, candidate in row.items()}
    if cells.keys() == {"quantity", "unit_price", "amount"}:
        return line_multiplies(**cells)
    return cells.keys() == {"rate", "base", "amount"} and tax_matches_rate(**cells)
