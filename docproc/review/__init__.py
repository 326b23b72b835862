"""Review: a person corrects and decides documents, in a browser or in bulk."""
