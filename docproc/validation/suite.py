"""The Great Expectations suite over a shard's records, and a run's figures. The library is imported nowhere else."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations import expectations
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.expectation import Expectation

from docproc.core.errors import DocprocError
from docproc.core.record import Reason, Record
from docproc.core.rules import RULES, Context
from docproc.validation.batch import Bound
from docproc.validation.formats import CHECKS, Among, Check, IsDate, IsFraction, Matches, Row, rows_of
from docproc.validation.verdict import conclude, failures

_RULE_NAMES = [rule.__name__ for rule in RULES]
_UNIQUE_ID = Check("id", "the id of one document only")
_FORMATS = (*CHECKS, _UNIQUE_ID)
# Only with these options are all failing rows named, and not just the first few.
_RESULT_FORMAT = {
    "result_format": "COMPLETE",
    "unexpected_index_column_names": ["row"],
    "return_unexpected_index_query": False,
    "partial_unexpected_count": 0,
}


def validate(drafts: Sequence[tuple[Record, Context]]) -> list[Record]:
    """Each record with its status. One goes to review for every expectation that a row of it fails."""
    rows: list[Row] = []
    rule_failures = []
    for number, (draft, context) in enumerate(drafts):
        document, *values = ({**row, "record": number} for row in rows_of(draft, context.settings))
        rule_failures.append(failures(RULES, draft, context))
        rows += [{**document, **{name: name not in rule_failures[-1] for name in _RULE_NAMES}}, *values]

    malformed: list[list[Reason]] = [[] for _ in drafts]
    broken: list[list[Reason]] = [[] for _ in drafts]
    for row, expectation in _unmet(rows):
        number = rows[row]["record"]
        if expectation < len(_FORMATS):
            malformed[number].append(_FORMATS[expectation].reason(rows[row]))
        else:
            broken[number].append(rule_failures[number][_RULE_NAMES[expectation - len(_FORMATS)]])
    return [conclude(*draft, malformed[number], broken[number]) for number, draft in enumerate(drafts)]


def exceeded(bounds: Sequence[Bound]) -> list[Bound]:
    """Those of a run's figures that are above their bounds."""
    batches, _ = _prepared()
    batch = batches.get_batch({"dataframe": pd.DataFrame([{bound.code: bound.value for bound in bounds}])})
    return [
        bound
        for bound in bounds
        if not batch.validate(expectations.ExpectColumnMaxToBeBetween(column=bound.code, max_value=bound.most)).success
    ]


def _unmet(rows: list[Row]) -> list[tuple[int, int]]:
    """Each failing row with the number of the expectation that it fails, in order."""
    # Every column is there even if empty: a missing one would fail without naming any row.
    types = {str(check.column): float if isinstance(check, IsFraction) else object for check in _FORMATS}
    types.update(dict.fromkeys(_RULE_NAMES, object))
    frame = pd.DataFrame({name: pd.Series([row.get(name) for row in rows], dtype=kind) for name, kind in types.items()})
    frame["row"] = frame.index
    batches, suite = _prepared()
    with pd.option_context("mode.string_storage", "python"):  # Arrow's strings have another dialect of patterns
        results = batches.get_batch({"dataframe": frame}).validate(suite, result_format=_RESULT_FORMAT).results
    unmet = []
    for result in results:
        failing = result.result.get("unexpected_index_list", [])
        if result.expectation_config is None or not (result.success or failing):
            raise DocprocError(f"Validation could not run: {result.exception_info}")
        # Results come back in another order than the suite's.
        unmet += [(int(index["row"]), result.expectation_config.meta["number"]) for index in failing]
    return sorted(unmet)


@cache
def _prepared() -> tuple[BatchDefinition[Any], gx.ExpectationSuite]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("docproc").add_dataframe_asset("records")
    expected = [
        *map(_expectation, CHECKS),
        expectations.ExpectColumnValuesToBeUnique(column=_UNIQUE_ID.column),
        *(expectations.ExpectColumnValuesToBeInSet(column=name, value_set=[True]) for name in _RULE_NAMES),
    ]
    for number, expectation in enumerate(expected):
        expectation.meta = {"number": number}
    return asset.add_batch_definition_whole_dataframe("shard"), gx.ExpectationSuite("records", expectations=expected)


def _expectation(check: Check) -> Expectation:
    column = str(check.column)
    match check:
        case Matches():
            return expectations.ExpectColumnValuesToMatchRegex(column=column, regex=check.pattern)
        case IsDate():
            return expectations.ExpectColumnValuesToMatchStrftimeFormat(column=column, strftime_format=check.format)
        case Among():
            return expectations.ExpectColumnValuesToBeInSet(column=column, value_set=sorted(check.values))
        case IsFraction():
            return expectations.ExpectColumnValuesToBeBetween(column=column, min_value=0, max_value=1)
    raise TypeError(check)
