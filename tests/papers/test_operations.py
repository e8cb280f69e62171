"""Each operation of the DCNN, on an example that is worked out from its definition."""

import math

import pytest
import torch
from torch import nn

from turntag_training.model.encoders.baselines import MaxTdnnOptions, NbowOptions
from turntag_training.model.encoders.dcnn import DcnnOptions
from turntag_training.model.encoders.operations import (
    dynamic_k,
    folded_convolution,
    k_max,
    k_max_mask,
    narrow_convolution,
    wide_convolution,
)


def sentence(*rows):
    return torch.tensor(rows, dtype=torch.float32)[:, None, None]


def filters(*rows):
    return torch.tensor(rows, dtype=torch.float32)[:, None, None]


def words(*vectors):
    """Token 0 is padding, and token 1 has the first of these vectors."""
    return nn.Embedding.from_pretrained(torch.tensor([[0.0] * len(vectors[0]), *vectors]))


def test_a_narrow_convolution_gives_each_row_its_own_filter():
    c = narrow_convolution(sentence([1, 2, 3], [4, 5, 6]), filters([10, 1], [1, -1]))
    assert c.squeeze().tolist() == [[12, 23], [-1, -1]]


def test_a_wide_convolution_overhangs_both_ends():
    c = wide_convolution(sentence([1, 2]), filters([100, 10, 1]))
    assert c.squeeze().tolist() == [1, 12, 120, 200]


def test_each_feature_map_sums_over_the_maps_below():
    two_maps = torch.tensor([[1.0, 2], [3, 4]]).view(1, 2, 1, 2)
    three_from_two = torch.tensor([[1.0, 0], [10, 1], [-1, 1]]).view(1, 3, 2, 1)
    c = wide_convolution(two_maps, three_from_two)
    assert c.squeeze().tolist() == [[1, 2], [13, 24], [2, 2]]


def test_folding_sums_neighbouring_rows():
    x = sentence([1, 2], [10, 20], [100, 200], [1000, 2000])
    c = folded_convolution(x, filters([1], [1], [1], [1]))
    assert c.squeeze().tolist() == [[11, 22], [1100, 2200]]


def test_folding_within_the_convolution_equals_folding_after_it():
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(6, 3, 2, 7, generator=generator)
    m = torch.randn(6, 4, 3, 5, generator=generator)
    c = wide_convolution(x, m)
    torch.testing.assert_close(folded_convolution(x, m), c[0::2] + c[1::2])


@pytest.mark.parametrize(
    ("s", "expected"), [(18, [12, 6, 3]), (19, [13, 7, 3]), (6, [4, 3, 3]), (1, [3, 3, 3])]
)
def test_k_shrinks_with_depth_down_to_k_top(s, expected):
    assert [dynamic_k(torch.tensor(s), layer, 3, k_top=3) for layer in (1, 2, 3)] == expected


@pytest.mark.parametrize(
    ("row", "k", "expected"),
    [
        ([3, 9, 1, 7, 8], 3, [9, 7, 8]),
        ([-4, -1, -3, -2], 2, [-1, -2]),
        ([2, 5, 2, 6, 2], 3, [2, 5, 6]),
        ([1, 2], 2, [1, 2]),
    ],
)
def test_k_max_keeps_the_order_and_the_earliest_of_a_tie(row, k, expected):
    c = torch.tensor([row], dtype=torch.float32)
    assert k_max(c, torch.tensor([len(row)]), torch.tensor([k])).tolist() == [expected]
    assert c.numpy()[k_max_mask(c.numpy(), k)].tolist() == expected


def test_k_max_gives_each_text_its_own_length_and_k():
    c = torch.tensor([[-3.0, -2, -1, 0, 0], [5, 1, 4, 2, 3]])
    short, long = k_max(c, torch.tensor([3, 5]), torch.tensor([2, 4])).tolist()
    assert (short[:2], long) == ([-2, -1], [5, 4, 2, 3])


def test_a_whole_layer():
    dcnn = DcnnOptions(widths=[2], maps=[1], k_top=2).build(words([0.1, 0], [-0.2, 0.3], [0, 0.4]))
    dcnn.layers[0].filters.data = filters([1, 2], [1, -1])
    dcnn.layers[0].bias.data += 0.5
    # The rows give [.2, -.3, -.2, 0] and [0, -.3, -.1, .4], which fold to [.2, -.6, -.3, .4].
    expected = torch.tensor([[math.tanh(0.2 + 0.5), math.tanh(0.4 + 0.5)]])
    torch.testing.assert_close(dcnn(torch.tensor([[1, 2, 3]])), expected)
    torch.testing.assert_close(dcnn.encode([[1, 2, 3]]), expected)


def test_the_bag_of_words_sums():
    nbow = NbowOptions().build(words([0.1, 0.2], [0.3, -0.6]))
    torch.testing.assert_close(
        nbow(torch.tensor([[1, 2, 1, 0]])), torch.tensor([[0.5, -0.2]]).tanh()
    )


def test_the_max_tdnn_pools_only_windows_within_the_text():
    tdnn = MaxTdnnOptions(width=2).build(words([-0.1], [-0.2], [-0.4]))
    tdnn.filters.data = filters([1, 2])
    pooled = tdnn(torch.tensor([[3, 2, 1], [1, 2, 0], [3, 0, 0]]))
    torch.testing.assert_close(pooled, torch.tensor([[-0.4], [-0.5], [-0.4]]).tanh())
