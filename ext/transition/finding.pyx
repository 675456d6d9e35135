"""Which row of weights each sparse feature has.

A template with few values, such as one word's form or three words' tags, has a listing of all their rows, so
that parsing reads one number where it would search the hash table. finding.h does both.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from rbmfeat.ext.common.keys cimport FixedIndex, Slots, number_in, on_huge_pages, slot_of
from rbmfeat.ext.transition.templates cimport MOST_PARTS, Recipe, TemplateTable, allocate, key_of

# A listing takes four bytes a value, and a look-up for each when the model is loaded.
MOST_LISTED = 1 << 16  # values of one template
MOST_IN_ALL = 1 << 20


cdef Py_ssize_t count_values(TemplateTable table, Py_ssize_t t) except -1:
    """How many template t can have, or 0 if they are too many to list."""
    cdef const Recipe* recipe = &table.recipes[t]
    cdef Py_ssize_t i, count = recipe.arity > 0
    for i in range(recipe.arity):
        count *= table.value_counts[recipe.parts[i]]
        if count > MOST_LISTED:
            return 0
    return count


def listing_sizes(TemplateTable table not None):
    """For each sparse template, the size of its listing, or 0 for none."""
    sizes, room = [], MOST_IN_ALL
    for t in range(table.n_sparse):
        count = count_values(table, t)
        sizes.append(count if count <= room else 0)
        room -= sizes[t]
    return sizes


cdef void fill(uint32_t* numbers, const Listing* listing, const Recipe* recipe, Slots index) noexcept nogil:
    """Looks up each combination of values. The first atom's changes fastest."""
    cdef uint64_t values[MOST_PARTS]
    cdef uint64_t key
    cdef Py_ssize_t place, i
    for i in range(listing.arity):
        values[i] = 0
    for place in range(listing.size):
        key = key_of(recipe, values)
        numbers[place] = min(number_in(slot_of(index, key), key), index.size)
        values[0], i = values[0] + 1, 0
        while i + 1 < listing.arity and values[i] * listing.strides[i] == listing.strides[i + 1]:
            values[i], values[i + 1], i = 0, values[i + 1] + 1, i + 1


cdef Listing new_listing(TemplateTable table, Py_ssize_t t, Slots index, uint32_t* numbers) noexcept:
    cdef Listing listing
    cdef Py_ssize_t i
    listing.template, listing.arity, listing.size = t, table.recipes[t].arity, 1
    for i in range(listing.arity):
        listing.parts[i], listing.strides[i] = table.recipes[t].parts[i], listing.size
        listing.size *= table.value_counts[listing.parts[i]]
    fill(numbers, &listing, &table.recipes[t], index)
    listing.numbers = numbers
    return listing


@cython.final
cdef class RowIndex:
    """For a table's sparse templates, where the feature `keys[i]` has row i."""

    def __cinit__(self, TemplateTable table not None, keys):
        self.keys, self.arrays = FixedIndex(keys), []
        counts = listing_sizes(table)
        cdef uint64_t[::1] memory = on_huge_pages(sum(counts) // 2 + 1)
        self.arrays.append(memory)
        cdef uint32_t* numbers = <uint32_t*>&memory[0]
        cdef Listing* listings = <Listing*>allocate(self.arrays, table.n_sparse * sizeof(Listing))
        cdef int32_t* hashed = <int32_t*>allocate(self.arrays, table.n_sparse * sizeof(int32_t))
        cdef Py_ssize_t t, n_listed = 0, n_hashed = 0
        for t in range(table.n_sparse):
            if counts[t]:
                listings[n_listed] = new_listing(table, t, self.keys.slots, numbers)
                numbers += listings[n_listed].size
                n_listed += 1
            else:
                hashed[n_hashed] = t
                n_hashed += 1
        self.finder = Finder(listings, hashed, n_listed, n_hashed, self.keys.slots)
