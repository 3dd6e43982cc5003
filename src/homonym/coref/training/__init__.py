"""Fitting the factor to labelled mentions."""
