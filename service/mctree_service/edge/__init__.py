"""The asynchronous front of an API process: Flask sees only requests that have arrived whole."""
