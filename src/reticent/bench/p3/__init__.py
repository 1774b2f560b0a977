"""P3Bench by the paper's protocol, and a harder split of our own: trials, methods, runs and measures."""
