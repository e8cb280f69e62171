"""Trains turntag's models with PyTorch, and exports them as bundles. Needs the `train` extra."""
