"""Changes to a trained network's last layer, which make its confidence fit to act on."""

from collections.abc import Sequence

import torch

from turntag_training.data.batches import Examples
from turntag_training.loss import negative_log_likelihoods
from turntag_training.model.network import Network

_TEMPERATURES = torch.logspace(-0.5, 0.7, 121)


@torch.no_grad()
def lean_away(network: Network, amounts: Sequence[float]) -> None:
    """Take an amount off each act's logit, so that a close call goes to another act."""
    bias = network.head.u.bias
    bias.sub_(torch.tensor(amounts, device=bias.device))


@torch.no_grad()
def calibrate(network: Network, validation: Examples) -> None:
    """Divide the last layer by the temperature that makes the validation acts likeliest.

    As in Platt scaling, each of n labels is doubted by 1 / (n + 2). Otherwise a few answers that
    are all right would make the model certain of everything.
    """
    logits = network.logits(validation)[validation.labelled]
    right, doubt = validation.allowed[validation.labelled], 1 / (len(logits) + 2)
    losses = [
        negative_log_likelihoods(scaled, right)
        .lerp(negative_log_likelihoods(scaled, ~right), doubt)
        .mean()
        for scaled in (logits / t for t in _TEMPERATURES)
    ]
    temperature = _TEMPERATURES[torch.stack(losses).argmin()].item()
    for parameter in network.head.u.parameters():
        parameter.div_(temperature)
