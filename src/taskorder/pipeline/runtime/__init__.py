"""What happens around the jobs: their start, locks, input tracking, progress, and the shards that they write."""
