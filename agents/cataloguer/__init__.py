"""Publications found under watched seeds: what they are, whose they are, and the catalogue of them."""
