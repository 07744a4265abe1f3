"""Every URL of the product, one module per area, each with a list `ROUTES`."""
