"""The generative models in plain float64 NumPy, one derivation at a time, to hold the kernels against."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import fsolve
from scipy.special import expit, log_softmax

LEFT, RIGHT, REDUCE, SHIFT = range(4)


def option_scores(kind, weights, biases, z):
    if kind == "trbm":
        return biases + np.logaddexp(0, z + weights).sum(axis=1)
    return biases + weights @ (z if kind == "linear" else expit(z))


def observed(kind, weights, biases, z, option):
    def mismatch(new):
        return new - z - weights[option] + np.exp(log_softmax(biases + weights @ expit(new))) @ weights

    if kind == "mean-field":
        return fsolve(mismatch, z, xtol=1e-13, full_output=True)[0]
    return z + weights[option] if kind == "trbm" else z


@dataclass
class State:
    stack: list = field(default_factory=list)
    front: int = 0
    heads: dict = field(default_factory=dict)
    steps: list = field(default_factory=list)  # (top, front, action) of each

    @property
    def top(self):
        return self.stack[-1] if self.stack else None

    def legal(self):
        last = self.steps[-1][2] if self.steps else None
        if not self.stack or last == RIGHT:
            return [SHIFT]
        return sorted([RIGHT, REDUCE if self.top in self.heads else LEFT] + [SHIFT] * (last != REDUCE))

    def may_end(self):
        return self.front > 0 and self.front - len(self.heads) == 1

    def after(self, action):
        new = State(
            self.stack[:], self.front, dict(self.heads), [*self.steps, (self.top, self.front, action)]
        )
        if action == LEFT:
            new.heads[new.stack.pop()] = self.front
        elif action == RIGHT:
            new.heads[self.front] = self.top
        elif action == REDUCE:
            new.stack.pop()
        else:
            new.stack += [self.front] * (self.front > 0)
            new.front += 1
        return new

    def links(self):
        def on_top(word):
            return max((t for t, step in enumerate(self.steps) if word and step[0] == word), default=None)

        def children(word, side):
            return [child for child, head in self.heads.items() if head == word and (child > word) == side]

        previous = len(self.steps) - 1
        return [
            max((t for t, step in enumerate(self.steps) if step[1] == self.front), default=None),
            on_top(self.top),
            on_top(max(children(self.top, True), default=None)),
            on_top(min(children(self.top, False), default=None)),
            on_top(self.heads.get(self.top)),
            on_top(min(children(self.front, False), default=None)),
            previous if self.steps and self.steps[-1][1] == (self.top or 0) else None,
        ]


def derivations(n, state=None):
    """Every finished derivation of n words, as (actions, heads)."""
    state = state or State()
    for action in state.legal():
        if action != SHIFT or state.front < n:
            yield from derivations(n, state.after(action))
        elif state.may_end():
            yield [step[2] for step in state.steps] + [SHIFT], [state.heads.get(w + 1, 0) for w in range(n)]


def labelled_trees(n, n_labels, n_root_labels):
    for _, heads in derivations(n):
        for labels in itertools.product(*(range(n_labels if head else n_root_labels) for head in heads)):
            yield heads, list(labels)


def follow(kind, layout, word_counts, matrix, actions, labels, tags, words, inputs=None):
    """The log-probability of a derivation, each step's means, and the links that were used.

    `inputs(state, previous)` gives the features' sum; `previous` numbers the last action and its label.
    """
    hidden, n_labels = layout.hidden, layout.n_labels
    biases, rows = matrix[layout.bias_rows :].ravel(), matrix[:, :hidden]
    first_tag = 4 + 2 * n_labels
    word_starts = first_tag + len(word_counts) + np.cumsum([0, *word_counts])
    state, means, total, used, previous = State(), [], 0.0, set(), 0
    for action in actions:
        z = rows[layout.constant_row] + (inputs(state, previous) if inputs else 0)
        for link, step in enumerate(state.links() if kind != "linear" else []):
            if step is not None:
                z = z + means[step] @ rows[layout.link_rows + link * hidden :][:hidden]
                used.add(link)
        choices, previous = [(state.legal(), action)], action - 1
        if action in (LEFT, RIGHT):
            label = labels[(state.top if action == LEFT else state.front) - 1]
            first, previous = 4 + action * n_labels, 3 + action * n_labels + label
            choices.append((range(first, first + n_labels), first + label))
        elif action == SHIFT:
            if state.front < len(tags):
                tag, word = tags[state.front], words[state.front]
            else:
                tag, word = 0, labels[min(set(range(1, len(tags) + 1)) - set(state.heads)) - 1]
            choices.append((range(first_tag + (not state.may_end()), word_starts[0]), first_tag + tag))
            choices.append((range(*word_starts[tag : tag + 2]), word_starts[tag] + word))
        for options, chosen in choices:
            options = list(options)
            total += log_softmax(option_scores(kind, rows[options], biases[options], z))[
                options.index(chosen)
            ]
            z = observed(kind, rows[options], biases[options], z, options.index(chosen))
        means.append(z if kind == "linear" else expit(z))
        state = state.after(action)
    return total, np.array(means), used
