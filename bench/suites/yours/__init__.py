"""Suites over the user's own CSV and Parquet files."""
