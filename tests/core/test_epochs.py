import pytest

from rbmfeat import RbmfeatError
from rbmfeat.core.epochs import Checkpoint, Trainer, run_epochs


class Scripted(Trainer):
    """Its weights are the number of epochs done, and its dev scores are given."""

    CHECKPOINT_KIND, PATIENCE, size = "test checkpoint", 2, 1

    def __init__(self, scores=(), fails_at=None):
        self.scores, self.fails_at, self.done, self.kept, self.lasts = scores, fails_at, 0, None, []

    def run_epoch(self, epoch, last, advance):
        if epoch == self.fails_at:
            raise KeyboardInterrupt
        self.done += 1
        self.lasts.append(last)
        return 1 / self.done

    def dev_results(self):
        return {"dev_score": self.scores[self.done - 1]} if self.scores else {}

    def keep(self):
        self.kept = self.done

    def to_stored(self):
        return {"done": self.done, "kept": self.kept or 0}

    def restore(self, stored):
        self.done, self.kept = stored.value("done", int), stored.value("kept", int)


class Cooling(Scripted):
    COOLS_DOWN = True


def test_without_a_dev_set_all_epochs_run_and_the_last_is_kept():
    trainer = Scripted()
    assert [epoch["loss"] for epoch in run_epochs(trainer, 4, None, False)] == [1, 1 / 2, 1 / 3, 1 / 4]
    assert (trainer.kept, trainer.lasts) == (4, [False, False, False, True])


@pytest.mark.parametrize(("kind", "epochs", "kept"), [(Scripted, 4, 2), (Cooling, 5, 5)])
def test_training_stops_when_patience_runs_out(kind, epochs, kept):
    trainer = kind([1, 5, 4, 3, 6, 7, 8])
    assert len(run_epochs(trainer, 7, None, False)) == epochs
    assert (trainer.kept, trainer.lasts[-1]) == (kept, kind is Cooling)


def test_a_checkpoint_resumes_only_its_own_job(tmp_path):
    checkpoint, scores = Checkpoint(tmp_path / "c", {"size": 1}), [1, 5, 4, 3]
    with pytest.raises(KeyboardInterrupt):
        run_epochs(Scripted(scores, fails_at=3), 9, checkpoint, False)
    trainer = Scripted(scores)
    assert run_epochs(trainer, 9, checkpoint, False) == run_epochs(Scripted(scores), 9, None, False)
    assert (trainer.kept, len(trainer.lasts)) == (2, 1)
    with pytest.raises(RbmfeatError, match="different size"):
        run_epochs(Scripted(scores), 9, checkpoint._replace(job={"size": 2}), False)
