"""Many runs at once: comparisons and the classic experiments."""
