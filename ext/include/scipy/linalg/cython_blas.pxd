# What the kernels use of SciPy's BLAS, so that building them does not need SciPy.
# On import, Cython compares each signature with SciPy's own, as text: so the name of the type `s` matters.

ctypedef float s

cdef void sgemm(char*, char*, int*, int*, int*, s*, s*, int*, s*, int*, s*, s*, int*) noexcept nogil
