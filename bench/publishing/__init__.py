"""The published runs in `results/`, and the tables made from them. It works on the checkout in the current folder."""
