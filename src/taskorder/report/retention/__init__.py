"""The figures, tables and sentences of the retention protocol."""
