"""The last stage: kernels that run any compiled game, 512 games at a time."""
