"""Question templates: wording, truth, traps and reference solution."""
