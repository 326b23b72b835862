"""Choosing, among each amount's candidates, the set that agrees. No printed value is ever changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product
from math import exp, log

from docproc.core.rules import lines_add_up, net_and_tax_make_total, tax_is_on_net, tax_matches_rate, totals_add_up
from docproc.extraction.candidates import Candidate, pooled
from docproc.extraction.tables import Row

_EXTRAS = ("discount", "shipping", "tip", "rounding")
_MOST_CANDIDATES = 4
_HIGHEST_TAX = Decimal("0.3")  # of the total
_NO_TAX = {"tax": Decimal(0)}
# How much likelier, as a logarithm, each check makes a set that passes it.
_WEIGHTS = {
    "sum": 3.0,
    "same": 0.7,
    "lines": 1.5,
    "change": 2.5,
    "paid": 1.0,
    "due": 0.7,
    "rate": 2.0,
    "untaxed": 0.5,
    "at_odds": -1.0,
}


@dataclass(frozen=True)
class Totals:
    chosen: dict[str, Candidate]
    checks: frozenset[str]  # those of _WEIGHTS that hold
    rivals: dict[str, float]  # for each field, the chance of the best set that has another value for it


def reconcile(
    found: Mapping[str, list[Candidate]], lines: Sequence[Row], taxes: Sequence[Row], rates: set[Decimal]
) -> Totals:
    """`found` has the candidates for each amount, with `paid` and `change`; `rates` are the printed percentages."""
    likely = {name: options[0] for name, options in found.items() if options and options[0].probability >= 0.05}
    extras = {name: likely[name] for name in _EXTRAS if name in likely}
    options = {
        # What is due is the total unless something was paid.
        "total": [*found["total"], *_scaled(found["amount_due"], 0.3), *_scaled(found["paid"], 0.02)],
        "subtotal": [*found["subtotal"], *_column_sum(taxes, "base", 0.5), *_scaled(found["total"][1:], 0.1)],
        "tax": [*found["tax"], *_column_sum(taxes, "amount", 1 if len(taxes) == 1 else 0.9)],
    }
    line_amounts = [line["amount"].number for line in lines if "amount" in line]
    scored = []
    for combination in product(*(_with_absence(name, pooled(some, Decimal)) for name, some in options.items())):
        chosen = {name: candidate for name, (candidate, _) in zip(options, combination, strict=True) if candidate}
        checks = _checks(_numbers(extras | chosen), found, line_amounts, taxes, rates)
        score = sum(log(chance) for _, chance in combination) + sum(_WEIGHTS[check] for check in checks)
        scored.append((score, chosen, checks))
    scored.sort(key=lambda entry: -entry[0])
    best, chosen, checks = scored[0]
    rivals = {}
    for name, candidate in chosen.items():
        others = [score for score, other, _ in scored if name in other and other[name].number != candidate.number]
        rivals[name] = 1 / (1 + exp(best - others[0])) if others else 0.0
    optional = {name: likely[name] for name in (*_EXTRAS, "amount_due") if name in likely}
    kept = {name: c for name, c in optional.items() if c.probability >= 0.5 or _is_needed(name, extras | chosen)}
    return Totals(chosen | kept, checks, rivals)


def _scaled(found: list[Candidate], factor: float) -> list[Candidate]:
    return [replace(candidate, probability=candidate.probability * factor) for candidate in found]


def _with_absence(name: str, options: list[Candidate]) -> list[tuple[Candidate | None, float]]:
    some: list[tuple[Candidate | None, float]] = [(c, c.probability) for c in options[:_MOST_CANDIDATES]]
    if name == "total" and some:
        return some
    return [*some, (None, max(1 - options[0].probability, 0.01) if options else 1)]


def _column_sum(taxes: Sequence[Row], cell: str, trust: float) -> list[Candidate]:
    """With several rates, their sum is often not printed."""
    cells = [row[cell] for row in taxes if cell in row]
    if not cells or len(cells) < len(taxes):
        return []
    return [
        replace(
            min(cells, key=lambda candidate: candidate.spans[0].legibility),
            value=f"{sum(candidate.number for candidate in cells):f}",
            probability=trust * min(candidate.probability for candidate in cells),
            disputed=any(candidate.disputed for candidate in cells),
        )
    ]


def _numbers(chosen: Mapping[str, Candidate]) -> dict[str, Decimal]:
    return {name: candidate.number for name, candidate in chosen.items()}


def _is_needed(name: str, chosen: Mapping[str, Candidate]) -> bool:
    amounts = _numbers(chosen)
    without = {other: number for other, number in amounts.items() if other != name}
    return {"subtotal", "total"} <= amounts.keys() and totals_add_up(amounts) and not totals_add_up(without)


def _checks(
    amounts: dict[str, Decimal],
    found: Mapping[str, list[Candidate]],
    line_amounts: list[Decimal],
    taxes: Sequence[Row],
    rates: set[Decimal],
) -> frozenset[str]:
    if "total" not in amounts:
        return frozenset()
    total, subtotal, tax = amounts["total"], amounts.get("subtotal"), amounts.get("tax")

    def numbers(name: str) -> list[Decimal]:
        return [abs(candidate.number) for candidate in found[name][:_MOST_CANDIDATES] if candidate.probability > 0.2]

    # Two bases add up to a net total just as well, but no tax is that high.
    adds_up = subtotal is not None and net_and_tax_make_total(amounts) and (tax or 0) <= _HIGHEST_TAX * total
    net = [subtotal] if adds_up and subtotal else []
    after_change = [paid - change for paid in numbers("paid") for change in numbers("change") if change]
    unrounded = bool(amounts.get("rounding")) and subtotal is not None and subtotal + (tax or 0) == total
    holds = {
        "sum": adds_up and subtotal != total,
        "same": subtotal is not None and (subtotal == total or (not adds_up and totals_add_up(amounts | _NO_TAX))),
        "untaxed": tax == 0 and (adds_up or not rates),
        "lines": bool(line_amounts)
        and lines_add_up(line_amounts, {k: v for k, v in amounts.items() if k != "subtotal"}),
        "change": total in after_change,
        # Cash is rounded, so the figure before rounding is a little off what was handed over.
        "at_odds": total not in after_change and (unrounded or any(abs(total - cash) < 1 for cash in after_change)),
        "paid": total in numbers("paid"),
        "due": any(due + paid == total for due in numbers("amount_due") for paid in numbers("paid") if paid),
        "rate": bool(tax and _rates_explain(tax, [total - tax, *net], taxes, rates)),
    }
    return frozenset(check for check, held in holds.items() if held)


def _rates_explain(tax: Decimal, nets: list[Decimal], taxes: Sequence[Row], rates: set[Decimal]) -> bool:
    def explained(amount: Decimal, base: Candidate | None = None) -> bool:
        if base:
            return any(tax_matches_rate(rate, base.number, amount) for rate in rates)
        return any(tax_is_on_net(rate, net, amount) for rate in rates for net in nets)

    rows = [(row["amount"].number, row.get("base")) for row in taxes if row["amount"].number]
    return explained(tax) or (sum(amount for amount, _ in rows) == tax and all(explained(*row) for row in rows))
