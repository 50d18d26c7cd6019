"""Recording what became of leased URLs."""
