"""The deep belief net: a stack of restricted Boltzmann machines."""
