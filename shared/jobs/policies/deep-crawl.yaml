# Follows links on the seed's own host, on any port, nine links deep.
name: Deep Crawl
authentication:
  enabled: true
limits:
  max_cost: 10
url_rules:
  - pattern: '^https?://({SEED_DOMAINS})(:\d+)?/'
    match: MATCHES
    action: ADD
    amount: 1
  - action: MULTIPLY
    amount: 0
url_normalization:
  strip_parameters: [JSESSIONID, PHPSESSID, sid]
