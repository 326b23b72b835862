"""Types, schema, rules, settings and errors that every stage shares."""
