"""What compiled code is made with: Numba's decorators and cache, vector instructions and hashing."""
