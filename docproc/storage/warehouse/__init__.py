"""The SQL database that holds the results."""
