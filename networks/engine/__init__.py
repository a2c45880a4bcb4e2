"""How steps are run: the array operations in their two back ends, the epoch loop, and threads."""
