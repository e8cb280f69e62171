"""A trained CNN rounded to bytes, so that the tables of a large vocabulary fit a small server.

The bundle holds the word vectors and the filters as bytes. ONNX Runtime multiplies them into
tables of bytes when it loads, with no table of floats on the way. The rounding is done once, so a
label does not depend on its batch.
"""

from collections.abc import Sequence
from typing import Any

import torch
from onnx import TensorProto
from torch import Tensor, nn
from torch.nn import functional

from turntag.engine.text import PADDING
from turntag_training.model.encoders.encoder import Encoder
from turntag_training.model.encoders.windows import window_sums
from turntag_training.model.weights import BYTE_ZERO

_LARGEST = BYTE_ZERO - 1
_POOLED_TOKENS = 16


class ByteCnn(Encoder):
    """The bias is the weight of one more column of the word vectors, which is 0 only for padding.

    A window of nothing but padding then sums to 0, which the ReLU makes harmless.
    """

    word_step: Tensor

    @torch.no_grad()
    def __init__(self, e: Tensor, banks: Sequence[tuple[Tensor, Tensor]]) -> None:
        """`e` is (ids, size), and each bank is a (height, size, filters) weight and its bias."""
        top = e.abs().max()
        e = functional.pad(e, (0, 1), value=top.item())
        e[PADDING] = 0
        step = top / _LARGEST
        words = nn.Embedding.from_pretrained(_to_bytes(e / step))  # type: ignore[no-untyped-call]
        super().__init__(words, sum(len(bias) for _, bias in banks))
        self.register_buffer("word_step", step)
        self.filters = nn.ModuleList()
        for weight, bias in banks:
            with_bias = functional.pad(weight, (0, 0, 0, 1))
            with_bias[0, -1] = bias / top
            self.filters.append(_ByteFilters(with_bias, _centred(words.weight) * step))

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = [filters(tokens, self.words.weight, self.word_step) for filters in self.filters]
        return functional.relu(torch.cat(pooled, dim=1))


class _ByteFilters(nn.Module):
    """Each table has its share of a byte's range, so that a window's sum is a byte too."""

    weight: Tensor
    weight_step: Tensor
    table_step: Tensor

    def __init__(self, weight: Tensor, e: Tensor) -> None:
        super().__init__()
        self.height = len(weight)
        self.table_zero = BYTE_ZERO // self.height
        step = weight.abs().amax(dim=(0, 1)) / _LARGEST
        self.register_buffer("weight", _to_bytes(weight / step))
        reach = torch.stack([(e @ w_j).abs().amax(dim=0) for w_j in _centred(self.weight) * step])
        self.register_buffer("table_step", reach.amax(dim=0) / (self.table_zero - 1))
        self.register_buffer("weight_step", step / self.table_step)

    def forward(self, tokens: Tensor, e: Tensor, word_step: Tensor) -> Tensor:
        """(texts, length) -> (texts, filters)."""
        tables = [
            _ByteProduct.apply(e, word_step, w_j, self.weight_step, self.table_zero)  # type: ignore[no-untyped-call]
            for w_j in self.weight.unbind()
        ]
        sums = _ByteMaximum.apply(window_sums(tokens, tables))  # type: ignore[no-untyped-call]
        result: Tensor = (sums - self.height * self.table_zero) * self.table_step
        return result


class _ByteProduct(torch.autograd.Function):
    """The product of two matrices of bytes, each times its step, as bytes around `zero`."""

    @staticmethod
    def forward(_: Any, a: Tensor, a_step: Tensor, b: Tensor, b_step: Tensor, zero: int) -> Tensor:
        return _to_bytes(_centred(a) @ _centred(b) * (a_step * b_step), zero)

    @staticmethod
    def symbolic(graph: Any, a: Any, a_step: Any, b: Any, b_step: Any, zero: int) -> Any:
        def constant(shape: Sequence[int], value: int, kind: torch.dtype = torch.uint8) -> Any:
            return graph.op("Constant", value_t=torch.full(shape, value, dtype=kind))

        left = (a, a_step, constant((), BYTE_ZERO))
        right = (b, b_step, constant(b_step.type().sizes(), BYTE_ZERO))
        result = (constant((), 1, torch.float32), constant((), zero))
        return graph.op("QLinearMatMul", *left, *right, *result)


class _ByteMaximum(torch.autograd.Function):
    """(texts, length, filters) bytes -> (texts, filters) floats: the largest over the length.

    ONNX Runtime vectorises a maximum of bytes only when it pools an image with its channels last.
    """

    @staticmethod
    def forward(_: Any, c: Tensor) -> Tensor:
        return c.amax(dim=1).float()

    @staticmethod
    def symbolic(graph: Any, c: Any) -> Any:
        def axes(*numbers: int) -> Any:
            return graph.op("Constant", value_t=torch.tensor(numbers))

        image = graph.op("Transpose", graph.op("Unsqueeze", c, axes(1)), perm_i=[0, 3, 1, 2])
        size, padding = [1, _POOLED_TOKENS], [0, 0, 0, _POOLED_TOKENS - 1]
        pooled = graph.op("MaxPool", image, kernel_shape_i=size, strides_i=size, pads_i=padding)
        rows = graph.op("Transpose", pooled, perm_i=[0, 2, 3, 1])
        floats = graph.op("Cast", rows, to_i=TensorProto.FLOAT)
        return graph.op("ReduceMax", floats, axes(1, 2), keepdims_i=0)


def _to_bytes(values: Tensor, zero: int = BYTE_ZERO) -> Tensor:
    return (values.round() + zero).to(torch.uint8)


def _centred(values: Tensor) -> Tensor:
    return values.float() - BYTE_ZERO
