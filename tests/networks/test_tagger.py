from itertools import pairwise

import numpy as np
import pytest
import torch
from transformers.models.lilt.modeling_lilt import LiltConfig, LiltSelfAttention

from docproc.core.errors import UsageError
from docproc.core.layout import arrange
from docproc.core.page import Box, Page, Word
from docproc.extraction.hints import hints_for
from docproc.networks.devices import choose_device
from docproc.networks.distance_prior import attention_bias
from docproc.networks.encoding import WINDOW
from docproc.networks.lilt_attention import FusedLiltAttention
from docproc.networks.tagger import Tagger
from docproc.networks.tagging import load_tagger
from docproc.storage.registry import model_folder


def page_with(count):
    texts = ["Rechnungsnummer", "12.50", "lamp", "\u200b", "x" * 500]
    boxes = (Box(at % 10 / 10, at // 10 / 250, at % 10 / 10 + 0.05, at // 10 / 250 + 0.003) for at in range(count))
    return Page(1, 700, 1000, arrange((Word(texts[at % 5], box) for at, box in enumerate(boxes)), 0.7), "ppocr")


@pytest.fixture(scope="module", params=["layoutlm-invoices", "lilt-invoices"])
def tagger(request):
    return load_tagger(model_folder(request.param), "cpu")


@pytest.mark.parametrize("count", [1, 200, 213, 214, 255, 256, 1000, 2400])
def test_windows_fit_the_model_overlap_and_cover_every_word(tagger, count):
    page = page_with(count)
    windows = tagger.encoder.windows(page, hints_for([page])[0])
    assert max(len(window.tokens) for window in windows) <= WINDOW
    assert (windows[0].words.start, windows[-1].words.stop) == (0, count)
    assert all(one.words.stop - other.words.start > 20 for one, other in pairwise(windows))


@pytest.mark.parametrize("count", [0, 400])
def test_every_word_gets_its_tags(tagger, count):
    page = page_with(count)
    (tags,) = tagger.tag([page], hints_for([page]))
    assert len(tags) == 1 + count
    np.testing.assert_allclose(tags[1:].sum(axis=1), 1, atol=1e-3)


def test_the_compiled_tagger_answers_as_pytorch_does_in_a_padded_batch():
    folder, pages = model_folder("lilt-invoices"), [page_with(7), page_with(60)]
    compiled, original = (
        load_tagger(folder, "cpu"),
        Tagger.restore(folder).for_serving(torch.device("cpu"), torch.float32),
    )
    found, wanted = (
        each.tag(pages, hints_for(pages)) for each in (compiled, compiled._replace(logits=original.logits))
    )
    assert np.abs(np.concatenate(found) - np.concatenate(wanted)).max(axis=1).mean() < 0.02  # bf16 on some processors


def test_asking_for_a_gpu_that_is_not_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(UsageError, match="no CUDA device"):
        choose_device("cuda")


def test_fused_attention_is_lilts_own():
    torch.manual_seed(0)
    attention = FusedLiltAttention(LiltConfig(hidden_size=96, num_attention_heads=4, attention_probs_dropout_prob=0))
    inputs = torch.randn(2, 7, 96), torch.randn(2, 7, 24), torch.randn(2, 4, 7, 7)
    torch.testing.assert_close(attention(*inputs), LiltSelfAttention.forward(attention, *inputs))


def test_the_prior_points_heads_along_the_row_and_up_the_column():
    value, beside, above, far = [500, 500, 600, 520], [100, 500, 200, 520], [500, 470, 600, 490], [100, 900, 200, 920]
    boxes = torch.tensor([[value, beside, above, far, [0, 0, 0, 0]]])
    bias = attention_bias(boxes, torch.tensor([[1, 1, 1, 1, 0]]), torch.tensor([[20.0]]), heads=12)[0, :, 0]
    assert (bias[1, 1:].argmax(), bias[3, 1:].argmax()) == (0, 1)
    assert bias[11].tolist() == [0, 0, 0, 0, -1e4]
