"""From shards to a result folder."""
