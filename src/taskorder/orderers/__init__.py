"""Orderers: what one is, those that pick the next task, and those that search for a whole order."""

RANDOM = "random"
"""The orderer that always runs, and that all others are measured against."""

BEST_AND_WORST = ("best_order", "worst_order")
"""Under retention, the orders of the landscape that do best and worst under other seeds. They peek."""
