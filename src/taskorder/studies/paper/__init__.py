"""The claims of Pang et al. (2014), and the tables that judge them."""

PRESETS = [
    *("paper", "paper_all", "paper_variants", "paper_penalties"),
    *("paper_rounds", "paper_first_rule", "paper_demo_cell"),
]
"""Those behind the findings, in the order in which they are run."""
