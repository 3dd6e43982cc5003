"""Fitting the ranker and the detector."""
