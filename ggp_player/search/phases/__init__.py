"""The kernels of a round: down the tree to its leaves, attaching those, and back up."""
