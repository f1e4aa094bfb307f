"""Everything that touches LLVM or Numba's internals."""
