from libc.stdint cimport int8_t, int32_t, uint64_t


cdef extern from "common/rows.h" nogil:
    void sum_rows(
        float* out, const float* matrix, Py_ssize_t width, const int32_t* rows, const float* factors, Py_ssize_t n
    )
    enum: MOST_BYTE_ROWS
    void sum_byte_rows(
        float* out, const float* start, const int8_t** rows, Py_ssize_t stride, Py_ssize_t n, Py_ssize_t width,
        const float* scales,
    )
    void add_floats(float* out, const float* x, Py_ssize_t width)
    void rectify(float* x, Py_ssize_t n)
    void add_to_rows(
        float* matrix, Py_ssize_t width, const int32_t* rows, const float* factors, Py_ssize_t n, const float* vector
    )
    void dot_rows(
        float* out, const float* matrix, Py_ssize_t width, const int32_t* rows, Py_ssize_t n, const float* vector
    )
    void sum_columns(
        float* out, const float* matrix, Py_ssize_t width, const int32_t* rows, const float* factors, Py_ssize_t n,
        const int32_t* columns, Py_ssize_t n_columns
    )
    void sum_byte_columns(
        float* out, const int8_t** rows, Py_ssize_t stride, Py_ssize_t n, const float* scales, const int32_t* columns,
        Py_ssize_t n_columns,
    )
    void add_to_columns(
        float* matrix, Py_ssize_t width, const int32_t* rows, const float* factors, Py_ssize_t n, const float* vector,
        const int32_t* columns, Py_ssize_t n_columns
    )
    void dot_columns(
        float* out, const float* matrix, Py_ssize_t width, const int32_t* rows, Py_ssize_t n, const float* vector,
        const int32_t* columns, Py_ssize_t n_columns
    )
    uint64_t above(const float* values, float threshold, Py_ssize_t n)
    Py_ssize_t best_place(const float* values, const float* offsets, Py_ssize_t width, int32_t* scratch)
    Py_ssize_t clear_winner(const float* values, const float* offsets, Py_ssize_t width, float margin)
    float exponentials(float* out, const float* values, const float* offsets, float shift, Py_ssize_t width)
