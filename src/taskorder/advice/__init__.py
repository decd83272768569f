"""From a user's tasks to a decision: what `advise` and `taskorder order` do."""
