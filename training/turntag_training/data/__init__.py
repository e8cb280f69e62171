"""What a model learns from: corpora, tokens, augmentation and batches."""
