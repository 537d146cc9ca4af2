"""Suites: a dataset with its tasks, built from a suite file."""
