"""The compiled kernels, linear fits and test scores."""
