#!/usr/bin/env python
"""Run a Bounty Triage command from a checkout. An installed copy calls this `bounty`."""

from bounty.main import main

if __name__ == "__main__":
    main()
