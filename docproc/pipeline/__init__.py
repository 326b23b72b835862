"""The four steps (plan, read, understand, publish) and the local runner that calls them."""
