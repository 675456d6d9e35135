cdef extern from "neural/adam.h" nogil:
    ctypedef struct AdamRule:
        float square_share, square_floor, weight_decay, gradient_bound, weight_bound
    void ascend(float* weights, float* means, float* squares, const float* g, Py_ssize_t n, float rate, AdamRule rule)
