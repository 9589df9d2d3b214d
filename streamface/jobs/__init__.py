"""Whole jobs: video sources and sinks joined to a Pipeline."""
