"""Beam search for the generative parsers, synchronised on Shift, and sampling from them.

Prefixes form a tree. One Derivation moves about it by taking steps back and forth, so no state is ever copied.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from rbmfeat.ext.latent.layer cimport (
    END, N_ACTIONS, N_LINKS, RIGHT_ARC, SHIFT, Choice, LatentLayer, Network, takes_label
)
from rbmfeat.ext.latent.steps cimport Derivation
from rbmfeat.ext.common.random cimport random_below
from rbmfeat.ext.common.rows cimport sum_rows
from rbmfeat.ext.transition.state cimport MISSING
from rbmfeat.ext.transition.templates cimport Inputs, TemplateTable, allocate

import numpy as np

cdef enum:
    # What is still to do for an entry of the queue.
    CHOOSE_ACTION, CHOOSE_LABEL, CHOOSE_TAG, CHOOSE_WORD, TAKE_STEP

cdef enum:
    MEMO = 1024  # products of a link's matrix and a step's means that are remembered
    # The rest keep the cost linear in a sentence's length. Credit is counted in steps of the derivation.
    PREFIX_COST = 256
    MOST_CREDIT = 64 * PREFIX_COST  # times `beam`,
    CREDIT_PER_WORD = 6 * PREFIX_COST  # likewise
    COMMITMENT = 100  # words between two cuts of the beam to the best prefix's relatives


cdef struct Prefix:
    int64_t serial  # unlike a prefix's place, it is never used again
    int64_t anchor  # the serial of its ancestor at the last cut
    double score
    int32_t parent  # or, for a free place, the next free one
    int32_t next_held  # in the list of the prefixes that end at one word
    int32_t holders, length, since_shift
    int32_t action, argument  # of the last step; a final Shift's argument is the root's label
    int32_t legal
    bint may_end


cdef struct Entry:
    double score
    int32_t prefix, stage, action, argument


cdef inline int stage_after(int action) noexcept nogil:
    if takes_label(action):
        return CHOOSE_LABEL
    return CHOOSE_TAG if action == SHIFT else TAKE_STEP


cdef inline void* resized(void* memory, Py_ssize_t size) except NULL nogil:
    memory = realloc(memory, size)
    if memory == NULL:
        with gil:
            raise MemoryError
    return memory


cdef void read_tree(
    Derivation derivation, int32_t root_label, int32_t[:, :, ::1] out, Py_ssize_t k, Py_ssize_t at
) noexcept nogil:
    """Writes the heads, labels and tokens of a finished derivation to out[k, 0:3, at:]."""
    cdef Py_ssize_t word
    for word in range(1, derivation.state.n + 1):
        out[k, 0, at] = max(derivation.state.nodes[word].head, 0)
        out[k, 1, at] = derivation.state.nodes[word].label if out[k, 0, at] else root_label
        out[k, 2, at] = derivation.token_of[word]
        at += 1


@cython.final
cdef class PrefixBeam:
    """Parses the sentences that `starts` delimits.

    Of n words, word w may be generated as any of the tokens w, n + w, 2n + w, ... of the inputs. A token has a tag
    (0 if it is no candidate), a number among that tag's words, and an addition to its log-probability.
    """

    cdef Network network
    cdef LatentLayer layer
    cdef Derivation derivation
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] tags, words
    cdef const float[::1] additions
    cdef Py_ssize_t n_words, beam, per_arc, credit
    cdef Prefix* prefixes
    cdef float* vectors  # per prefix, the means of its last step and the z that starts its next
    cdef Entry* queue
    cdef Py_ssize_t n_prefixes, prefix_room, n_entries, entry_room
    cdef int32_t first_free, first_held
    cdef int64_t serial
    cdef int64_t* walked  # by length, the serials of the prefixes that the derivation has passed
    cdef int32_t* route
    cdef int32_t* opened  # by number of steps since the last Shift, the prefixes made
    cdef int32_t* survivors
    cdef int32_t* rows
    cdef float* factors
    cdef float* z
    cdef int64_t* memo_keys
    cdef float* memo
    cdef list arrays

    def __cinit__(
        self, Network network not None, TemplateTable table not None, Inputs inputs not None, starts, tags, words,
        additions, Py_ssize_t beam, Py_ssize_t per_arc, poll
    ):
        cdef Py_ssize_t token, lowest, vector = network.width * sizeof(float)
        self.network, self.layer, self.arrays = network, LatentLayer(network, 0, poll), []
        self.starts, self.tags, self.words, self.additions = starts, tags, words, additions
        self.n_words, self.beam, self.per_arc = starts[len(starts) - 1], beam, per_arc
        if not self.n_words <= len(tags) == len(words) == len(additions) == inputs.n_words:
            raise ValueError("the candidates do not fit the inputs")
        if min(beam, per_arc, np.diff(starts).min()) < 1 or starts[0] or table.n_labels != network.n_labels:
            raise ValueError("the beam or a sentence is empty, or the table is not the network's")
        for token in range(inputs.n_words):
            lowest = 1 if token < self.n_words else END  # every word has a first candidate
            if not lowest <= self.tags[token] < network.n_tags:
                raise ValueError("a tag is out of range")
            if not 0 <= self.words[token] < network.words(self.tags[token]).count:
                raise ValueError("a word is out of range")
        self.derivation = Derivation(table, inputs, np.diff(starts).max())
        self.walked = <int64_t*>allocate(self.arrays, self.derivation.most_steps * sizeof(int64_t))
        self.route = <int32_t*>allocate(self.arrays, self.derivation.most_steps * sizeof(int32_t))
        self.opened = <int32_t*>allocate(self.arrays, self.derivation.most_steps * sizeof(int32_t))
        self.survivors = <int32_t*>allocate(self.arrays, beam * sizeof(int32_t))
        self.rows = <int32_t*>allocate(self.arrays, self.derivation.most_inputs * sizeof(int32_t))
        self.factors = <float*>allocate(self.arrays, self.derivation.most_inputs * sizeof(float))
        self.z = <float*>allocate(self.arrays, vector)
        self.memo_keys = <int64_t*>allocate(self.arrays, MEMO * sizeof(int64_t))
        self.memo = <float*>allocate(self.arrays, MEMO * vector)

    def __dealloc__(self):
        free(self.prefixes)
        free(self.vectors)
        free(self.queue)

    def run(self, Py_ssize_t k):
        """The k best trees (k, head | label | token, words) and their log-probabilities (sentences, k); per word and
        then per sentence, the log of the probability that the beam holds after generating it.

        Where the beam holds fewer than k trees, the last is repeated with a log-probability of -inf.
        """
        cdef Py_ssize_t n_sentences = self.starts.shape[0] - 1, sentence, word, i, n = 0
        cdef int32_t[:, :, ::1] trees = np.zeros((k, 3, self.n_words), np.int32)
        cdef double[:, ::1] scores = np.full((n_sentences, k), -np.inf)
        cdef double[::1] masses = np.zeros(self.n_words), totals = np.zeros(n_sentences)
        cdef const Prefix* final
        with nogil:
            for sentence in range(n_sentences):
                self.n_prefixes, self.first_free, self.first_held = 0, MISSING, MISSING
                self.derivation.start()
                self.survivors[0], n = self.new_prefix(Entry(0, MISSING, TAKE_STEP, SHIFT, 0)), 1
                self.walked[0], self.credit = self.serial, MOST_CREDIT * self.beam
                for word in range(self.starts[sentence], self.starts[sentence + 1]):
                    n = self.generate(word, n)
                    masses[word] = self.mass(n)
                    if (word + 1 - self.starts[sentence]) % COMMITMENT == 0:
                        n = self.cut(n)
                n = self.generate(MISSING, n)
                totals[sentence] = self.mass(n)
                for i in range(k):
                    final = self.prefixes + self.survivors[min(i, n - 1)]
                    scores[sentence, i] = final.score if i < n else -INFINITY
                    self.walk_to(final.parent)
                    read_tree(self.derivation, final.argument, trees, i, self.starts[sentence])
        return np.asarray(trees), np.asarray(scores), np.asarray(masses), np.asarray(totals)

    cdef double mass(self, Py_ssize_t n) noexcept nogil:
        cdef double total = 0, best = self.prefixes[self.survivors[0]].score
        cdef Py_ssize_t i
        for i in range(n):
            total += exp(self.prefixes[self.survivors[i]].score - best)
        return best + log(total)

    cdef Py_ssize_t cut(self, Py_ssize_t n) noexcept nogil:
        """Keeps the survivors that agreed with the best one at the last cut, so little is ever taken back."""
        cdef int64_t anchor = self.prefixes[self.survivors[0]].anchor
        cdef Py_ssize_t i, kept = 0
        cdef Prefix* prefix
        for i in range(n):
            prefix = self.prefixes + self.survivors[i]
            if prefix.anchor == anchor:
                prefix.anchor, self.survivors[kept] = prefix.serial, self.survivors[i]
                kept += 1
        return kept

    cdef Py_ssize_t generate(self, Py_ssize_t word, Py_ssize_t n) except -1 nogil:
        """Replaces the n survivors by their best extensions that generate `word` (-1: the end), and counts those.

        Scores only fall, so extensions leave the queue best first. At most `beam` prefixes are made for each
        number of steps since the last Shift. That bounds the work, and none of them is a dead end.
        """
        cdef Entry entry
        cdef Py_ssize_t i, level, deepest = 0
        cdef int32_t place
        self.credit = min(max(self.credit, 0) + CREDIT_PER_WORD * self.beam, MOST_CREDIT * self.beam)
        self.n_entries = 0
        for i in range(n):
            self.offer(self.prefixes[self.survivors[i]].score, self.survivors[i], CHOOSE_ACTION, 0, 0)
        n = 0
        while self.n_entries and n < self.beam:
            entry = self.take()
            level = self.prefixes[entry.prefix].since_shift
            if entry.stage == CHOOSE_ACTION:
                self.choose_action(entry.prefix, word)
            elif entry.action == SHIFT:
                if entry.stage == TAKE_STEP:
                    self.survivors[n] = self.extend(entry, word)
                    n += 1
                else:
                    self.choose_token(entry, word)
            elif self.opened[level] < self.allowance(entry.action, word):
                if entry.stage == TAKE_STEP:
                    self.opened[level], deepest = self.opened[level] + 1, max(deepest, level)
                    self.credit -= PREFIX_COST
                    self.choose_action(self.extend(entry, word), word)
                else:
                    self.choose_label(entry)
        memset(self.opened, 0, (deepest + 1) * sizeof(int32_t))
        for i in range(n):
            self.prefixes[self.survivors[i]].holders += 1
        while self.first_held != MISSING:
            place, self.first_held = self.first_held, self.prefixes[self.first_held].next_held
            self.release(place)
        for i in range(n):
            self.prefixes[self.survivors[i]].next_held, self.first_held = self.first_held, self.survivors[i]
        return n

    cdef Py_ssize_t allowance(self, int action, Py_ssize_t word) noexcept nogil:
        """How many prefixes a level may have. Without credit, only the steps that lead on are taken."""
        if self.credit > 0:
            return self.beam
        return 1 if action == RIGHT_ARC or word == MISSING else 0

    cdef int choose_action(self, int32_t place, Py_ssize_t word) except -1 nogil:
        cdef Prefix* prefix = self.prefixes + place
        cdef Py_ssize_t link, j, width = self.network.width
        cdef float* z = self.vectors + (2 * place + 1) * width
        cdef const float* product
        cdef int32_t links[N_LINKS]
        cdef int action
        self.walk_to(place)
        prefix.legal, prefix.may_end = self.derivation.legal(), self.derivation.may_end()
        cdef Py_ssize_t n = self.derivation.gather(self.network, self.rows, self.factors)
        memset(z, 0, width * sizeof(float))
        sum_rows(z, self.network.weights, width, self.rows, self.factors, n)
        self.derivation.links(self.network, links)
        for link in range(N_LINKS):
            if links[link] != MISSING:
                product = self.linked(link, links[link])
                for j in range(width):
                    z[j] += product[j]
        cdef Choice choice = self.network.actions(prefix.legal)
        cdef int useful = prefix.legal
        if word == MISSING and not prefix.may_end:
            useful &= ~(1 << SHIFT)
        if word == MISSING and self.derivation.headless > 1:
            useful &= ~(1 << RIGHT_ARC)
        self.layer.score(choice, z)
        for action in range(N_ACTIONS):
            if useful >> action & 1:
                self.offer(prefix.score + self.layer.log_p(choice, action), place, stage_after(action), action, 0)
        return self.layer.rest(n + N_LINKS * self.network.hidden)

    cdef const float* linked(self, Py_ssize_t link, int32_t place) noexcept nogil:
        """What a step adds to z through a link. The prefixes of a beam share most of their links."""
        cdef int64_t key = self.prefixes[place].serial * N_LINKS + link
        cdef Py_ssize_t width = self.network.width, slot = key % MEMO
        cdef float* product = self.memo + slot * width
        if self.memo_keys[slot] != key:
            self.memo_keys[slot] = key
            memset(product, 0, width * sizeof(float))
            self.network.add_link(product, link, self.vectors + 2 * place * width)
        return product

    cdef int choose_label(self, Entry entry) except -1 nogil:
        cdef Choice choice = self.network.labels(entry.action)
        cdef Py_ssize_t _, label, best
        cdef float* p = self.layer.p
        self.after_action(entry)
        self.layer.score(choice, self.z)
        for _ in range(min(self.per_arc, choice.count)):
            best = 0
            for label in range(choice.count):
                if p[label] > p[best]:
                    best = label
            p[best] = -1
            self.offer(entry.score + self.layer.log_p(choice, best), entry.prefix, TAKE_STEP, entry.action, best)
        return 0

    cdef int choose_token(self, Entry entry, Py_ssize_t word) except -1 nogil:
        cdef Choice choice = self.network.tags(self.prefixes[entry.prefix].may_end)
        cdef Py_ssize_t token = word
        cdef int32_t tag = END
        cdef double score
        self.after_action(entry)
        if entry.stage == CHOOSE_TAG:
            self.layer.score(choice, self.z)
            if word == MISSING:
                return self.offer(entry.score + self.layer.log_p(choice, END), entry.prefix, CHOOSE_WORD, SHIFT, 0)
            while token < self.tags.shape[0] and self.tags[token] != END:
                score = entry.score + self.layer.log_p(choice, self.tags[token]) + self.additions[token]
                self.offer(score, entry.prefix, CHOOSE_WORD, SHIFT, token)
                token += self.n_words
            return 0
        if word != MISSING:
            tag = self.tags[entry.argument]
        self.layer.observe(choice, tag, self.z)
        choice = self.network.words(tag)
        self.layer.score(choice, self.z)
        if word != MISSING:
            score = entry.score + self.layer.log_p(choice, self.words[entry.argument])
            return self.offer(score, entry.prefix, TAKE_STEP, SHIFT, entry.argument)
        for token in range(choice.count):
            self.offer(entry.score + self.layer.log_p(choice, token), entry.prefix, TAKE_STEP, SHIFT, token)
        return 0

    cdef int after_action(self, Entry entry) except -1 nogil:
        """Sets `z` to the layer's input once the entry's action has been observed."""
        cdef Py_ssize_t width = self.network.width
        memcpy(self.z, self.vectors + (2 * entry.prefix + 1) * width, width * sizeof(float))
        return self.layer.observe(self.network.actions(self.prefixes[entry.prefix].legal), entry.action, self.z)

    cdef int32_t extend(self, Entry entry, Py_ssize_t word) except -1 nogil:
        """The prefix that ends in the entry's step."""
        cdef int32_t place = self.new_prefix(entry), token = entry.argument
        self.after_action(entry)
        if takes_label(entry.action):
            self.layer.observe(self.network.labels(entry.action), entry.argument, self.z)
        elif entry.action == SHIFT and word != MISSING:
            self.layer.observe(self.network.tags(self.prefixes[entry.prefix].may_end), self.tags[token], self.z)
            self.layer.observe(self.network.words(self.tags[token]), self.words[token], self.z)
        self.layer.means(self.z, self.vectors + 2 * place * self.network.width)
        return place

    cdef int32_t new_prefix(self, Entry entry) except -1 nogil:
        cdef int32_t place = self.first_free
        if place != MISSING:
            self.first_free = self.prefixes[place].parent
        else:
            if self.n_prefixes == self.prefix_room:
                self.prefix_room = 2 * self.prefix_room + 256
                self.prefixes = <Prefix*>resized(self.prefixes, self.prefix_room * sizeof(Prefix))
                self.vectors = <float*>resized(self.vectors, self.prefix_room * 2 * self.network.width * sizeof(float))
            place, self.n_prefixes = self.n_prefixes, self.n_prefixes + 1
        self.serial += 1
        cdef Prefix* prefix = self.prefixes + place
        prefix[0] = Prefix(
            self.serial, 0, entry.score, entry.prefix, self.first_held, 1, 0, 0, entry.action, entry.argument, 0, False
        )
        self.first_held = place
        if entry.prefix != MISSING:
            self.prefixes[entry.prefix].holders += 1
            prefix.anchor = self.prefixes[entry.prefix].anchor
            prefix.length = self.prefixes[entry.prefix].length + 1
            prefix.since_shift = 0 if entry.action == SHIFT else self.prefixes[entry.prefix].since_shift + 1
        return place

    cdef void release(self, int32_t place) noexcept nogil:
        """Frees a prefix that nothing else holds, and so on up the tree."""
        cdef int32_t parent
        while place != MISSING:
            self.prefixes[place].holders -= 1
            if self.prefixes[place].holders:
                return
            parent, self.prefixes[place].parent = self.prefixes[place].parent, self.first_free
            self.first_free, place = place, parent

    cdef void walk_to(self, int32_t place) noexcept nogil:
        cdef const Prefix* prefix = self.prefixes + place
        cdef Py_ssize_t i, n = 0
        while prefix.length > self.derivation.length or self.walked[prefix.length] != prefix.serial:
            self.route[n], n = place, n + 1
            place = prefix.parent
            prefix = self.prefixes + place
        while self.derivation.length > prefix.length:
            self.derivation.retreat()
        for i in reversed(range(n)):
            prefix = self.prefixes + self.route[i]
            self.derivation.advance(prefix.action, prefix.argument, self.route[i])
            self.walked[prefix.length] = prefix.serial
        self.layer.work, self.credit = self.layer.work + 64 * n, self.credit - n

    cdef int offer(self, double score, int32_t prefix, int stage, int action, int32_t argument) except -1 nogil:
        """The queue is a binary heap."""
        cdef Py_ssize_t at = self.n_entries
        if at == self.entry_room:
            self.entry_room = 2 * self.entry_room + 256
            self.queue = <Entry*>resized(self.queue, self.entry_room * sizeof(Entry))
        self.n_entries += 1
        while at and self.queue[(at - 1) // 2].score < score:
            self.queue[at] = self.queue[(at - 1) // 2]
            at = (at - 1) // 2
        self.queue[at] = Entry(score, prefix, stage, action, argument)
        return 0

    cdef Entry take(self) noexcept nogil:
        self.n_entries -= 1
        cdef Entry best = self.queue[0], last = self.queue[self.n_entries]
        cdef Py_ssize_t at = 0, child = 1
        while child < self.n_entries:
            child += self.queue[child + 1].score > self.queue[child].score
            if child == self.n_entries or not self.queue[child].score > last.score:
                break
            self.queue[at] = self.queue[child]
            at, child = child, 2 * child + 1
        self.queue[at] = last
        return best


@cython.final
cdef class Sampler:
    """Draws derivations. The option in row r of the network stands for the tokens first[r] : first[r + 1]."""

    cdef Network network
    cdef LatentLayer layer
    cdef Derivation derivation
    cdef const int64_t[::1] first
    cdef Py_ssize_t longest
    cdef float* means
    cdef float* z
    cdef int32_t* rows
    cdef float* factors
    cdef list arrays

    def __cinit__(
        self, Network network not None, TemplateTable table not None, Inputs inputs not None, first, longest, seed, poll
    ):
        cdef Py_ssize_t vector = network.width * sizeof(float)
        words = first[network.word_starts[1]:]
        if len(first) != network.n_options + 1 or words[0] or np.diff(words).min() < 1 or words.max() > inputs.n_words:
            raise ValueError("the tokens do not fit the options")
        if longest < 1 or table.n_labels != network.n_labels:
            raise ValueError("the sentences have no room, or the table is not the network's")
        self.network, self.layer = network, LatentLayer(network, seed, poll)
        self.derivation = Derivation(table, inputs, longest)
        self.first, self.longest, self.arrays = first, longest, []
        self.means = <float*>allocate(self.arrays, self.derivation.most_steps * vector)
        self.z = <float*>allocate(self.arrays, vector)
        self.rows = <int32_t*>allocate(self.arrays, self.derivation.most_inputs * sizeof(int32_t))
        self.factors = <float*>allocate(self.arrays, self.derivation.most_inputs * sizeof(float))

    def draw(self):
        """A tree as (head | label | token, words), or None if the sentence outgrew `longest` words."""
        cdef int32_t root_label
        with nogil:
            root_label = self.derive()
        if root_label == MISSING:
            return None
        tree = np.zeros((1, 3, self.derivation.state.n), np.int32)
        read_tree(self.derivation, root_label, tree, 0, 0)
        return tree[0]

    cdef int32_t derive(self) except -2 nogil:
        cdef Py_ssize_t n, row, width = self.network.width
        cdef int32_t action, argument, tag
        cdef int32_t links[N_LINKS]
        self.derivation.start()
        while True:
            n = self.derivation.gather(self.network, self.rows, self.factors)
            self.derivation.links(self.network, links)
            self.layer.start_step(self.z, self.rows, self.factors, n, links, self.means, width)
            action, argument = self.choose(self.network.actions(self.derivation.legal())), 0
            if takes_label(action):
                argument = self.choose(self.network.labels(action))
            elif action == SHIFT:
                tag = self.choose(self.network.tags(self.derivation.may_end()))
                argument = self.choose(self.network.words(tag))
                if tag == END or self.derivation.state.n == self.longest:
                    return argument if tag == END else MISSING
                row = self.network.word_starts[tag] + argument
                argument = self.first[row] + random_below(&self.layer.random, self.first[row + 1] - self.first[row])
            self.layer.means(self.z, self.means + self.derivation.length * width)
            self.derivation.advance(action, argument, self.derivation.length)

    cdef int32_t choose(self, Choice choice) except -1 nogil:
        self.layer.score(choice, self.z)
        cdef int32_t option = self.layer.draw(choice)
        self.layer.observe(choice, option, self.z)
        return option
