"""Teaches a finished model a user's corrections and new acts, without its forgetting the rest."""
