"""The figures of the money dashboard, for pages, CSV and the API alike."""
