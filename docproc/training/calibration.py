"""Fitting an extractor's confidences on documents that its tagger never saw."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from docproc.core.schema import FIELDS
from docproc.extraction.confidence import CALIBRATION_FILE, Calibration, Evidence
from docproc.extraction.interpretation import Draft
from docproc.training.example import Example
from docproc.training.scoring import is_right

# Wrong values are few, so each field's weights are pulled towards those that all fields share.
_PULL = 1.5


def fit_calibration(drafts: Sequence[tuple[Draft, Example]], folder: Path) -> Calibration:
    fields, evidence, right = zip(*_outcomes(drafts), strict=True)
    features = np.array([(1, *one) for one in evidence], dtype=float)
    outcomes, owners = np.array(right, dtype=float), np.array(fields)
    shared = _logistic(features, outcomes, np.zeros(features.shape[1]), pull=0.1)
    weights = {name: _logistic(features[owners == name], outcomes[owners == name], shared, _PULL) for name in FIELDS}
    calibration = Calibration({name: found.round(3).tolist() for name, found in weights.items()})
    (folder / CALIBRATION_FILE).write_bytes(msgspec.json.encode(calibration) + b"\n")
    return calibration


def _outcomes(drafts: Sequence[tuple[Draft, Example]]) -> Iterator[tuple[str, Evidence, bool]]:
    for draft, example in drafts:
        truth: Mapping[str, str] = example.truth.get("fields", {})
        for name, choice in draft.choices.items():
            # Where every field is labelled, one that the truth lacks was made up.
            if name in truth or not example.unlabelled:
                value = choice.candidate.value
                yield name, choice.evidence, is_right(name, value, truth.get(name), for_booking=True)


def _logistic(
    features: NDArray[np.float64], outcomes: NDArray[np.float64], prior: NDArray[np.float64], pull: float
) -> NDArray[np.float64]:
    """Weights near `prior`, none but the intercept negative: better evidence never lowers a confidence."""

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores, away = features @ weights, weights - prior
        value = (np.logaddexp(0, scores) - outcomes * scores).sum() + pull * (away @ away) / 2
        return value, features.T @ (expit(scores) - outcomes) + pull * away

    bounds = [(None, None), *[(0, None)] * (len(prior) - 1)]
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds).x)
