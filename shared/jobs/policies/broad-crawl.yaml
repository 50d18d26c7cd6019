# Follows links to any host, two links deep.
name: Broad Crawl
limits:
  max_cost: 3
  max_items: 1000000
url_rules:
  - action: ADD
    amount: 1
url_normalization:
  strip_parameters: [JSESSIONID, PHPSESSID, sid]
