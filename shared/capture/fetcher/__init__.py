"""The work of a fetcher: serving leases politely, and recording what comes back."""
