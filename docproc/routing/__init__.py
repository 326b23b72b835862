"""What each page is, and which pages form a document."""
