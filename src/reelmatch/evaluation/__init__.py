"""Measures, data sets, generated queries and the papers' experiments."""
