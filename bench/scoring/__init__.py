"""Answers, checks and statistics. Pure functions: no Docker, no SDK, no files."""
