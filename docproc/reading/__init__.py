"""From a file's bytes to upright pages of words."""
