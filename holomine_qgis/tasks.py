"""Running an algorithm in the background for a panel or a menu."""

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)


class _Feedback(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)


class Tasks:
    """The algorithms that one panel or menu has running."""

    def __init__(self) -> None:
        # A task does not keep its context and feedback alive.
        self._running: list[tuple[QgsProcessingAlgRunnerTask, QgsProcessingContext, _Feedback]] = []

    @property
    def busy(self) -> bool:
        """Whether any is still running."""
        return bool(self._running)

    def start(
        self,
        name: str,
        parameters: dict[str, Any],
        done: Callable[[dict[str, Any]], None],
        failed: Callable[[str], None],
    ) -> None:
        """`done` gets the results and `failed` the cause. A cancelled task calls neither."""
        algorithm = QgsApplication.processingRegistry().algorithmById(f"holomine:{name}")
        context = QgsProcessingContext()
        feedback = _Feedback()
        context.setProject(QgsProject.instance())
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)
        self._running.append(entry := (task, context, feedback))

        def finish(succeeded: bool, results: dict[str, Any]) -> None:
            self._running.remove(entry)
            if feedback.isCanceled():
                return
            if succeeded:
                done(results)
            else:
                failed(" ".join(feedback.errors))

        task.executed.connect(finish)
        QgsApplication.taskManager().addTask(task)

    def finish(self) -> None:
        """Let the work end, but call nobody back."""
        for task, _, feedback in list(self._running):
            task.waitForFinished()
            feedback.cancel()

    def cancel(self) -> None:
        """Stop them all."""
        for task, _, _ in list(self._running):
            task.cancel()
