"""The network in PyTorch, and its way into and out of a bundle."""
