"""A pre-registered study: its protocol, its runs in `results/NAME`, and what they show. See docs/study.md."""
