"""The entry points and their results: `measurement` of collectiveness, and `description`."""
