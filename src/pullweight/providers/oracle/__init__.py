"""Oracle's Elixir: professional League of Legends."""
