"""Everything that numba compiles, and every constant that it compiles in."""
