"""What every layer shares: errors, limits, names, progress, safe writes and versioned JSON."""
