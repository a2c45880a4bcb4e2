"""What every network shares: its interface, its settings, the description of a run, model files and reports."""
