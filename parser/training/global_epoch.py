"""`global_training`: one last epoch that learns from a beam's whole derivations. It gains nothing on dev."""

from rbmfeat.core import workers
from rbmfeat.core.epochs import History, note_epoch
from rbmfeat.parser.training.lessons import SOFTENING
from rbmfeat.parser.training.online import OnlineTrainer

_RATE = 0.04  # of the greedy learning rate


def learn_globally(trainer: OnlineTrainer, history: History) -> None:
    """Adds the epoch for the trainer's one lesson. Its result is kept unless it is worse on the dev set."""
    (lesson,), settings = trainer.lessons, trainer.lessons[0].settings
    trainer.trains_source = False  # which the best weights so far, and other stages, rely on
    lesson.current.parameters.scale(SOFTENING)
    with workers.progress("With the beam", trainer.size, trainer.UNIT, settings.verbose) as bar:
        loss = trainer.learn((_RATE, 0.0), True, settings.beam, bar.update)
    results = trainer.dev_results(settings.beam)
    note_epoch(history, loss, results, settings.verbose)
    if lesson.dev is None or results["dev_score"] >= lesson.dev(lesson.best, settings.beam):
        lesson.keep(SOFTENING)
