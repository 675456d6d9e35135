"""From trees and features to a trained classifier, by our online learner or by scikit-learn."""

from rbmfeat.parser.classifier import Classifier
from rbmfeat.parser.learners import online, scikit
from rbmfeat.parser.learners.settings import Settings
from rbmfeat.parser.learners.task import History, Judge, Task

__all__ = ["History", "Judge", "Settings", "Task", "learn"]


def learn(task: Task, settings: Settings, judge: Judge | None = None) -> tuple[Classifier, History]:
    return (online if isinstance(settings.learner, str) else scikit).learn(task, settings, judge)
