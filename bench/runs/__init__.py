"""Scheduling, storing and verifying runs."""
