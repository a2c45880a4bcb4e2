"""Recurrent memories: the Hopfield net and the bidirectional associative memory."""
