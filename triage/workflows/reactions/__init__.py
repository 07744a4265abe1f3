"""Each area's response to a change. `triage.workflows.settling` calls them before the commit."""
