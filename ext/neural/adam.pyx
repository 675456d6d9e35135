"""Adam's loop, for Python."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t


def descend_rows(weights, moments, const int64_t[::1] rows, const float[:, ::1] gradient, float rate, float decay):
    """A step for weights[rows]. moments: (2, *weights.shape). decay: of the mean square."""
    cdef float[:, ::1] w = weights, means = moments[0], squares = moments[1]
    cdef AdamRule rule = AdamRule(1 - decay, 1e-18, 0, INFINITY, INFINITY)
    cdef Py_ssize_t i, n = w.shape[1]
    if moments.shape[1:] != weights.shape or (gradient.shape[0], gradient.shape[1]) != (len(rows), n):
        raise ValueError("the gradient or the moments do not fit the weights")
    with nogil:
        for i in range(rows.shape[0]):
            if not 0 <= rows[i] < w.shape[0]:
                raise ValueError("a row is out of range")
            ascend(&w[rows[i], 0], &means[rows[i], 0], &squares[rows[i], 0], &gradient[i, 0], n, -rate, rule)
