"""Questions about the user's tables: their own, composed ones, and ones about injected events."""

WORKLOAD = "yours"
