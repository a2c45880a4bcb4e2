"""Error correction: a weight moves so as to shrink the gap between output and target."""
