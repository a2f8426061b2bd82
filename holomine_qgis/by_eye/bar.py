"""The window's words and buttons: two lines under the picture, and alarms over it."""

from collections.abc import Callable

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...holomine_engine.errors import InputError
from ...holomine_engine.language import tr
from ..classes import UNKNOWN_CLASS, ClassBox
from ..review.panel import WHO_KEY, reviewer_name


class Bar(QWidget):
    """Its height never changes, as the screens are cut for the room above it.

    `act` gets the name of a button that was pressed, and `done_typing` is called to give the keys back.
    """

    def __init__(self, classes: list[str], act: Callable[[str], None], done_typing: Callable[[], None]) -> None:
        super().__init__()
        self.place = _line()
        self.message = _line()
        self.classes = ClassBox()
        self.classes.setMinimumContentsLength(17)
        self.classes.offer([UNKNOWN_CLASS, *classes])
        self.classes.activated.connect(lambda _: done_typing())
        self.name = QLineEdit(reviewer_name(), maximumWidth=160)
        self.name.textEdited.connect(lambda name: QgsSettings().setValue(WHO_KEY, name))
        self.name.returnPressed.connect(done_typing)
        upper = QHBoxLayout()
        upper.addWidget(self.place, 1)
        for name, text, tip in (
            ("back", tr("Back (←)"), tr("The screen before")),
            ("inspected", tr("Inspected (Space)"), tr("Record that you have searched the bright part, and go on")),
            ("skip", tr("Skip (→)"), tr("Go on without recording. Use it where you cannot see the ground")),
            ("undo", tr("Undo (Backspace)"), tr("Take back your last screen or object")),
            ("folder", "…", tr("Find the images, if they have moved")),
            ("close", tr("Close (Esc)"), tr("Everything is saved already")),
        ):
            button = QToolButton(text=text, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
            button.clicked.connect(lambda _: done_typing())
            button.clicked.connect(lambda _, name=name: act(name))
            upper.addWidget(button)
        lower = QHBoxLayout()
        lower.addWidget(self.message, 1)
        for widget in (QLabel(tr("A click adds:")), self.classes, QLabel(tr("Your name:")), self.name):
            lower.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 2, 6, 2)
        layout.setSpacing(2)
        layout.addLayout(upper)
        layout.addLayout(lower)
        self.say(tr("Search the bright part. Click an object to add it. The wheel zooms."))

    @property
    def who(self) -> str:
        """The person's name, or an InputError."""
        if name := str(self.name.text().strip()):
            return name
        raise InputError(tr("First type your name. It is recorded with the ground that you inspect."))

    @property
    def kind(self) -> str:
        """The class that a new object gets."""
        return self.classes.kind or UNKNOWN_CLASS

    def show_place(self, text: str) -> None:
        """Which photo is on show, and how much is left."""
        self.place.setText(text)

    def say(self, text: str) -> None:
        """In one line."""
        self.message.setText(" ".join(text.split()))


class Alarm(QLabel):
    """A message over the picture, which stays until a key dismisses it."""

    def __init__(self, picture: QWidget) -> None:
        super().__init__(picture, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=12)
        self.setStyleSheet("color: white; background: #b00000; font-weight: bold")
        self.hide()

    def raise_alarm(self, text: str) -> None:
        """One that has not been dismissed yet is kept below it."""
        earlier = self.text() if self.isVisible() else tr("Press Space to go on.")
        self.setText(earlier if text in earlier else f"{text}\n{earlier}")
        width = self.parentWidget().width()
        self.setGeometry(0, 0, width, self.heightForWidth(width))
        self.show()


def _line() -> QLabel:
    label = QLabel(textFormat=Qt.TextFormat.PlainText)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    return label
