"""An invented program, played through the real pipeline. `make demo` serves it."""
