"""What is measured and shown of a model: scores, cards and charts."""
