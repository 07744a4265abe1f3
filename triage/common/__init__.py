"""Small Django-free pieces that every layer may use."""
