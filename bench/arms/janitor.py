"""Waits beside a lease's holder, and sweeps up if the holder is killed. A holder that ends well kills it first."""

import sys

if __name__ == "__main__":
    sys.stdin.buffer.read()

    from bench.arms.cleaning import sweep_after_holder  # Only now, so that waiting costs next to nothing.

    sweep_after_holder(sys.argv[1])
