"""Nested records, from JSON or Parquet: which are conversations, and which fields to read."""
