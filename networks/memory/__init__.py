"""Networks that answer from stored points: nearest neighbours and radial basis functions."""
