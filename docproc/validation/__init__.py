"""Which records are safe to book."""
