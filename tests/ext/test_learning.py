"""What makes learning robust: exploration and hidden dropout. The gradients are in test_scoring.py."""

import numpy as np
import pytest

from rbmfeat.ext.transition.learning import Learner
from tests.ext import test_limits as tagging
from tests.ext.test_limits import GOLD, LENGTH, SETS, limited, log_probabilities, random_classifier


def learn(classifier, sets, seed=0, exploration=0, hidden_dropout=0):
    options = {"dropout": 0, "hidden_dropout": hidden_dropout, "margin": 0, "shared_rate": 1}
    gold = tagging.tree_reader(tagging.TREES)
    learner = Learner(classifier.weights, limited(sets), gold, tagging.poll, 1, seed, **options)
    return learner.learn(np.array([1]), 1e-4, exploration)


def test_exploration_learns_in_the_states_that_its_own_mistakes_lead_to():
    def loss(explores):
        classifier, earlier, total = random_classifier(0), (), 0
        for right in GOLD[LENGTH : 2 * LENGTH]:
            options = log_probabilities(classifier, earlier)
            total -= options[right]
            earlier += (max(options, key=options.get) if explores else right,)
        return total

    assert abs(loss(True) - loss(False)) > 0.05
    for exploration in (0, 1):
        found = learn(random_classifier(0), SETS, exploration=exploration)
        assert found == pytest.approx(loss(exploration), abs=0.005)


@pytest.mark.parametrize("share", [0, 0.25])
def test_hidden_dropout_leaves_out_its_share_of_the_units(share):
    only_one_choice, kept = [SETS[0], [GOLD[5]], [GOLD[6]], [GOLD[7]]], []
    for seed in range(40):
        classifier = random_classifier(32)
        p = classifier.parameters
        p.bias[:], p.output[:] = 10, 0  # every unit is on, and each one that is kept changes its row
        learn(classifier, only_one_choice, seed, hidden_dropout=share)
        kept += p.output.any(axis=1).tolist()
    assert np.mean(kept) == pytest.approx(1 - share, abs=0.04)
