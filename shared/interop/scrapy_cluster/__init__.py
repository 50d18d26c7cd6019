"""Scrapy Cluster's crawl requests, actions and replies."""
