"""Adaptive resonance: templates that compete for each row, and a new one for a row that none accepts."""
