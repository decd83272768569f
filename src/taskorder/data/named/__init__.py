"""The data sets that go by name."""
