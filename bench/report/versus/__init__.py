"""`bench compare`: one run against another, or against a replay of itself."""
