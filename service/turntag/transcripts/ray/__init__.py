"""Labelling on Ray Data. Nothing here imports Ray until `ray_cluster()` has set it up."""
