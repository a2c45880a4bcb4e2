"""Competitive learning: units compete for each input, and the winner learns it."""
