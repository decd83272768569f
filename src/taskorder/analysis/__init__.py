"""The metric, intervals and choices: pure functions on arrays and frames."""
