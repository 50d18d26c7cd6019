"""The rows of launches that are made from files, and not by crawling."""
