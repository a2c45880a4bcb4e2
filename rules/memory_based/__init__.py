"""Memory-based learning: keep the examples, and answer from the nearest ones."""
