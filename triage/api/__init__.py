"""The REST API. Views parse input and call the same workflows as the pages."""
