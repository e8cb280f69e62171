import pytest
import torch

from tests.support.bundles import tiny_run
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.model.head import Head, HeadOptions
from turntag_training.model.network import padded

ROWS = [[2, 3], [2, 7, 3], [2, 9, 8, 7, 6, 5, 4, 9, 3], [2, 4, 4, 3]]


@pytest.mark.parametrize("d1", range(3))
@pytest.mark.parametrize("d2", range(3))
def test_the_head_is_the_papers_equations(d1, d2):
    torch.manual_seed(0)
    n, k, i = 4, 3, d1 + d2
    head, s = Head(HeadOptions(d1=d1, d2=d2), n, k), torch.randn(i + 1, n)
    w, u = head.w.weight.split(n, dim=1)[::-1], head.u.weight.split(k, dim=1)[::-1]

    def y(j):
        return torch.tanh(sum(w[d] @ s[j - d] for d in range(d1 + 1)) + head.w.bias)

    z = sum(u[j] @ y(i - j) for j in range(d2 + 1)) + head.u.bias
    torch.testing.assert_close(head(s[None], torch.zeros(1, i + 1))[0], z)


def test_the_head_knows_speakers_only_as_same_or_other():
    torch.manual_seed(0)
    head = Head(HeadOptions(d1=1, speakers=True), 4, 3)
    speakers = torch.tensor([[5, 5], [9, 9], [5, 9], [9, 5], [0, 5]])
    z = head(torch.randn(1, 2, 4).expand(5, -1, -1), speakers)
    torch.testing.assert_close(z[0], z[1])
    torch.testing.assert_close(z[2], z[3])
    assert len({round(row[0].item(), 4) for row in z}) == 3


@pytest.mark.parametrize("d2", range(2))
def test_a_head_with_summaries_reads_only_the_newest_vector_of_a_span_in_full(d2):
    torch.manual_seed(0)
    head = Head(HeadOptions(d1=2, d2=d2, summary=2), 4, 3)
    s = torch.randn(3 + d2, 4)
    spans = [
        torch.cat([*head.read.summarise(s[j : j + 3]).relu(), s[j + 2]]) for j in range(d2 + 1)
    ]
    z = head.u(torch.cat([torch.tanh(head.w(span)) for span in spans]))
    torch.testing.assert_close(head(s[None], torch.zeros(1, len(s)))[0], z)


def test_both_forms_of_the_cnn_are_a_convolution_with_its_gradients():
    cnn = tiny_run("cnn", heights=[1, 3]).start().network.encoder

    def by_definition(row):
        x = cnn.words(torch.tensor([*row, 0, 0]))
        pooled = []
        for f in cnn.filters:
            c = [(x[t : t + f.height, :, None] * f.weight).sum((0, 1)) for t in range(len(row))]
            pooled.append((torch.stack(c) + f.bias).relu().amax(dim=0))
        return torch.cat(pooled)

    expected, trained = torch.stack([by_definition(row) for row in ROWS]), cnn.encode(ROWS)
    torch.testing.assert_close(cnn(padded(ROWS)), expected)
    torch.testing.assert_close(trained, expected)
    gradients = [
        torch.autograd.grad(s.square().sum(), cnn.parameters()) for s in (trained, expected)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [("last", lambda h: h[-1]), ("mean", lambda h: h.mean(0)), ("max", lambda h: h.amax(0))],
)
def test_the_lstm_pools_only_a_texts_own_states(pooling, pool):
    lstm = tiny_run("lstm", pooling=pooling).start().network.encoder
    alone = [pool(lstm.lstm(lstm.words(torch.tensor(row)))[0]) for row in ROWS]
    torch.testing.assert_close(lstm(padded(ROWS)), torch.stack(alone))


def test_history_is_the_past_of_the_same_dialog():
    run = tiny_run(d1=2, d2=1)
    model = run.start()
    first = Dialog.of([("a", "book a table", ()), ("b", "yes please", ())])
    second = Dialog.of([("a", "hello", ()), ("b", "ok", ())])

    def logits(*dialogs):
        return model.network.logits(run.examples(list(dialogs), model))

    torch.testing.assert_close(logits(first, second), torch.cat([logits(first), logits(second)]))
    torch.testing.assert_close(logits(Dialog.of([("a", "hello", ())]))[0], logits(second)[0])
    assert not torch.allclose(logits(Dialog.of([("b", "ok", ())]))[0], logits(second)[1])
