"""The papers' objectives and measures, each against a case worked by hand."""

import math

import numpy as np
import pytest
import torch
from transformers.models.lilt.modeling_lilt import LiltConfig

from docproc.core.page import Box
from docproc.networks.encoding import Window
from docproc.networks.form_reader import Run, best_runs
from docproc.networks.lilt_attention import FusedLiltAttention
from docproc.networks.pretrainer import UNSCORED
from docproc.networks.region_detector import Region
from docproc.networks.region_features import pool
from docproc.training import objectives
from docproc.training.objectives import Spoilt, Vocabulary
from docproc.training.questions import anls
from docproc.training.regions import mean_average_precision

X = UNSCORED
BOXES = [[0, 0, 0, 0], [10, 10, 150, 50], [500, 500, 1000, 1000], [80, 0, 130, 60], [300, 900, 400, 950], [0, 0, 0, 0]]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def window(picture=None):
    return Window(range(4), np.array([1, 11, 12, 13, 14, 2]), np.array(BOXES), np.zeros((6, 1)), np.arange(5), picture)


def spoilt(marks):
    """h is hidden, s swapped, k chosen but kept."""
    return Spoilt(*(np.array([mark in wanted for mark in marks]) for wanted in ("hsk", "h", "s")))


def test_masked_words_keep_their_boxes(rng):
    masked, targets = objectives.masked_words(window(), spoilt(".hsk.."), Vocabulary(mask=9, size=1), rng)
    assert masked.tokens.tolist() == [1, 9, 0, 13, 14, 2]
    assert (masked.boxes.tolist(), targets.tolist()) == (BOXES, [X, 11, 12, 13, X, X])


def test_the_shares_are_the_papers(rng):
    chosen, hidden, swapped = objectives.choose(rng.random(50_000) < 0.15, rng)
    assert [hidden.sum() / chosen.sum(), swapped.sum() / chosen.sum()] == pytest.approx([0.8, 0.1], abs=0.015)
    spans = objectives.in_spans(5000, 0.3, rng)
    assert spans.mean() == pytest.approx(0.3, abs=0.005)
    assert 3 < spans.sum() / (np.diff(spans.astype(int)) == 1).sum() < 4.5  # some run into one another
    blocks = objectives.in_blocks(0.4, rng)
    assert blocks.mean() == pytest.approx(0.4, abs=0.05)
    assert (blocks[:, 1:] & blocks[:, :-1]).sum() > 0.6 * blocks.sum()


def test_key_point_location(rng):
    moved, regions = objectives.key_points(window(), spoilt(".hs..."), np.array([[1, 2, 3, 4]]), rng)
    assert moved.boxes.tolist() == [BOXES[0], [0, 0, 0, 0], [1, 2, 3, 4], *BOXES[3:]]
    # A region is 143 wide. (150, 50) lies in column 1 of row 0, and (750, 750) in column 5 of row 5.
    assert regions.tolist() == [[X] * 3, [0, 1, 0], [24, 48, 40], *[[X] * 3] * 3]


def test_cross_modal_alignment():
    assert objectives.alignment(spoilt(".ks.hk."), spoilt("...skhk")).tolist() == [X, 1, 0, 0, X, X, 1]


def test_masked_image_modelling_and_word_patch_alignment():
    picture, masked = np.full((224, 224), 255, np.uint8), np.zeros((14, 14), bool)
    picture[:16, :16], masked[0, 0], masked[12, 4] = 0, True, True
    hidden, codes = objectives.masked_image(window(picture), masked, np.float32([[1] * 16, [0] * 16]))
    assert {at: code for at, code in enumerate(codes.tolist()) if code != X} == {0: 1, 12 * 14 + 4: 0}
    assert (hidden.picture == 128).sum() == 2 * 16 * 16
    # A patch is 71 wide, so the first and the last word touch a masked one.
    assert objectives.patch_alignment(window(), spoilt("..h..."), masked).tolist() == [X, 0, X, 1, 0, X]


@pytest.mark.parametrize("detached", [False, True])
def test_only_in_pretraining_the_layout_flow_leaves_the_text_scores_alone(detached):
    attention = FusedLiltAttention(LiltConfig(hidden_size=96, num_attention_heads=4, attention_probs_dropout_prob=0))
    attention.detached = detached
    _, layout = attention(torch.randn(1, 5, 96), torch.randn(1, 5, 24), torch.zeros(1, 4, 5, 5))
    layout.square().sum().backward()
    assert attention.layout_query.weight.grad.any()
    assert (attention.query.weight.grad is not None and attention.query.weight.grad.any()) != detached


def test_a_word_takes_its_regions_features_and_the_first_token_the_pages():
    maps = torch.tensor([[[[1.0, 1, 5, 5], [1, 1, 9, 9]]]])
    boxes = torch.tensor([[[0, 0, 0, 0], [0, 0, 300, 500], [700, 500, 1000, 1000]]])
    assert pool(maps, boxes).flatten().tolist() == pytest.approx([4, 1, 9])


def test_an_entity_that_begins_also_ends():
    #                    O    B    I    E    S
    chances = np.array([[0.0, 0.9, 0.0, 0.0, 0.1], [0.5, 0.0, 0.0, 0.4, 0.1], [1.0, 0, 0, 0, 0]])
    assert best_runs(np.log(chances + 1e-9), ["answer"]) == [Run("answer", (0, 1))]


def test_the_measures():
    assert [anls(given, ["Total", "12.50"]) for given in ("total", "12.5", "17")] == [1, 0.8, 0]
    one, other = Box(0, 0, 0.5, 0.5), Box(0.5, 0.5, 1, 1)
    found = [Region("text", one, 0.9), Region("text", one, 0.8), Region("text", other, 0.7)]
    # The precision is 1 up to a recall of a half, and then two in three.
    wanted = [Region("text", one), Region("text", other)]
    assert math.isclose(mean_average_precision([(found, wanted)], 0.5), (51 + 50 * 2 / 3) / 101)
