"""Searching, registering, aligning and verifying arrays of features."""
