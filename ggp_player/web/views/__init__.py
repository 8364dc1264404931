"""A session as the page sees it, in JSON."""
