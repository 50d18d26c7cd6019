"""Getting pages into WARCs: the fetcher, the browser and logins."""
