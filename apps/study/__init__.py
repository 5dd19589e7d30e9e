"""Measures the command and draws what was measured: scripts/study, compare and chart."""
