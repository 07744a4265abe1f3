"""The product's settings, with one more URL: a bare Django view that inserts one row."""

from bounty.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.bare.urls"
