"""Rules of no one family."""
