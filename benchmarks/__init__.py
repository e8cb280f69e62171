"""Measures turntag's speed and memory. docs/performance.md has the method and the results."""
