"""What is kept on disk: Parquet, shards, result folders, and their formats."""
