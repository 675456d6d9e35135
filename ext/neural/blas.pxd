# A module that cimports this imports SciPy, which is too slow for the start of `parse`.
from scipy.linalg.cython_blas cimport sgemm


cdef inline void multiply(
    char* forms, int m, int n, int k, float* a, int a_step, float* b, int b_step, float* out, float kept=0
) noexcept nogil:
    """out (m, n) = a (m, k) @ b (k, n) + kept * out, row-major; `forms` has T for a factor stored transposed."""
    cdef float one = 1
    sgemm(forms + 1, forms, &n, &m, &k, &one, b, &b_step, a, &a_step, &kept, out, &n)
