"""The object store, the warehouse and the model registry."""
