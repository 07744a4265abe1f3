"""The pages. Views parse input and call a workflow."""
