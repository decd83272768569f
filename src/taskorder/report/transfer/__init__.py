"""The figures and tables of the transfer protocol."""
