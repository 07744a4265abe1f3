"""Reading files of reports. Nothing here imports Django, so `dedup` can use it."""
