"""Who reviews a finding."""
