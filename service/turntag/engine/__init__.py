"""From text to acts: a bundle, its tokenizer and graphs, and the labelling pipeline."""
