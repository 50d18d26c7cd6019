"""Working with other crawlers' interfaces: Heritrix and Scrapy Cluster."""
