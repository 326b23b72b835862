"""From the pages of a payable document to its fields."""
