"""Networks whose rows are one sequence in time."""
