"""Short scripts on the public API. Run one as `python demos/NAME.py` or as `learnrules demo NAME`."""
