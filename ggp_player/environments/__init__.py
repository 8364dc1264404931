"""Games as environments for reinforcement learning: in batches, and for other libraries."""
