"""Pure functions from pictures to arrays."""
