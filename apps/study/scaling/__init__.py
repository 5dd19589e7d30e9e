"""Scaling studies of the command; see docs/scaling.md."""
