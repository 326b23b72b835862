"""Fitting an extractor's confidences on documents that its tagger never saw."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from docproc.core.schema import FIELDS, key_fields
from docproc.core.settings import OCR_ENGINES
from docproc.extraction.confidence import CALIBRATION_FILE, Calibration, Choice
from docproc.extraction.interpretation import Draft
from docproc.training.example import Example
from docproc.training.scoring import matches_truth

# Wrong values are few, so each field's weights are pulled towards those of all key fields, or of all the others.
_PULL = 5.0
_BOOKED = (*key_fields("invoice"), "tax")
_SAME_NAME = 85  # percent alike


def fit_calibration(drafts: Sequence[tuple[Draft, Example]], folder: Path) -> Calibration:
    outcomes = list(_outcomes(drafts))
    features = np.array([(1, *choice.evidence) for _, choice, _ in outcomes], dtype=float)
    right = np.array([is_correct for _, _, is_correct in outcomes], dtype=float)
    fields, engines = np.array([name for name, _, _ in outcomes]), np.array([one.engine for _, one, _ in outcomes])
    weights: dict[str, dict[str, list[float]]] = {engine: {} for engine in OCR_ENGINES}
    for group in (_BOOKED, [name for name in FIELDS if name not in _BOOKED]):
        rows = np.isin(fields, group)
        overall = _logistic(features[rows], right[rows], np.zeros(features.shape[1]), pull=0.1)
        for engine in OCR_ENGINES:
            of_engine = rows & (engines == engine)
            shared = _logistic(features[of_engine], right[of_engine], overall, pull=1)
            for name in group:
                own = of_engine & (fields == name)
                weights[engine][name] = _logistic(features[own], right[own], shared, _PULL).round(2).tolist()
    return _saved(Calibration(weights), folder)


def recalibrate(prior: Calibration, drafts: Sequence[tuple[Draft, Example]], folder: Path) -> Calibration:
    """The prior rests on a thousand documents, so a few new ones move it only a little."""
    weights, outcomes = {engine: dict(rows) for engine, rows in prior.weights.items()}, list(_outcomes(drafts))
    for engine, name in {(choice.engine, name) for name, choice, _ in outcomes}:
        own = [(choice, right) for its_name, choice, right in outcomes if (choice.engine, its_name) == (engine, name)]
        features = np.array([(1, *choice.evidence) for choice, _ in own], dtype=float)
        right = np.array([right for _, right in own], dtype=float)
        weights[engine][name] = _logistic(features, right, np.array(prior.row(engine, name)), _PULL).round(2).tolist()
    return _saved(Calibration(weights), folder)


def _saved(calibration: Calibration, folder: Path) -> Calibration:
    (folder / CALIBRATION_FILE).write_bytes(msgspec.json.encode(calibration) + b"\n")
    return calibration


def _outcomes(drafts: Sequence[tuple[Draft, Example]]) -> Iterator[tuple[str, Choice, bool]]:
    for draft, example in drafts:
        truth: Mapping[str, str] = example.truth.get("fields", {})
        for name, choice in draft.choices.items():
            # Where every field is labelled, one that the truth lacks was made up.
            if name in truth or not example.unlabelled or (example.truth.get("is_complete") and name in FIELDS):
                yield name, choice, matches_truth(name, choice.candidate.value, example.truth, _SAME_NAME)


def _logistic(
    features: NDArray[np.float64], outcomes: NDArray[np.float64], prior: NDArray[np.float64], pull: float
) -> NDArray[np.float64]:
    """Weights near `prior`, none but the intercept negative: better evidence never lowers a confidence."""

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores, away = features @ weights, weights - prior
        value = (np.logaddexp(0, scores) - outcomes * scores).sum() + pull * (away @ away) / 2
        return float(value), features.T @ (expit(scores) - outcomes) + pull * away

    bounds = [(None, None), *[(0, None)] * (len(prior) - 1)]
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds).x)
