"""The orderer contract, the registry, and one file to an orderer."""

BASELINE = "random"
"""The orderer that always runs, and that all others are measured against."""

YARDSTICKS = ("best_order", "worst_order")
"""Under retention, the orders of the landscape that do best and worst under other seeds. They peek."""
