"""The compiled radio: all that happens on its own microsecond timeline. `engine.Radio` is the way in."""
