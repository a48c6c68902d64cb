"""A search for the loads that the rows of the overload benchmark miss."""
