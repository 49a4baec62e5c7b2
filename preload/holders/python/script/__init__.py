"""The search of Python's objects. It runs in a copy of the traced process, on Python 3.8 and later."""
