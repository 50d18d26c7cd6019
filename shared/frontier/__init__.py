"""The state of each crawl. Only this package writes URLs, tokens, leases, seeds and launches."""
