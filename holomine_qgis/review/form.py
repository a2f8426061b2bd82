"""The review panel's widgets and keys. What they do is in `panel`."""

from collections import Counter
from collections.abc import Callable

from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...holomine_engine.survey.browse import Row
from ..settings import tr
from .browser import Browser
from .tiles import Tiles

Key = Qt.Key
# The decisions are on digits, which every keyboard layout has.
KEYS = {
    Key.Key_1: "confirm", Key.Key_2: "unsure", Key.Key_3: "reject", Key.Key_4: "next_class", Key.Key_Backspace: "undo",
    Key.Key_Left: "back", Key.Key_Right: "skip", Key.Key_Space: "image", Key.Key_G: "group", Key.Key_M: "merge",
    Key.Key_S: "split", Key.Key_N: "write_note", Key.Key_Escape: "views", Key.Key_PageUp: "previous_image",
    Key.Key_PageDown: "next_image",
}  # fmt: skip
# The same four keys in the Ukrainian layout.
KEYS |= {ord(letter): name for letter, name in zip("ПЬІТ", ("group", "merge", "split", "write_note"), strict=True)}
REPEATING = ("back", "skip")  # Any other key counts once however long it is held, so nothing is decided unseen.
_SHOWN_ELSEWHERE = {
    "fid", "geom", "point", "contact_id", "class", "score", "views", "chances", "error_m", "lon", "lat", "mgrs",
    "status", "lookalike", "note", "by_hand",
}  # fmt: skip


def status_name(status: str) -> str:
    names = {"unreviewed": tr("Unreviewed"), "confirmed": tr("Confirmed"), "unsure": tr("Unsure")}
    return {**names, "rejected": tr("Rejected")}[status]


def _label() -> QLabel:
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def _row(*parts: tuple[QWidget, int]) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget, stretch in parts:
        row.addWidget(widget, stretch)
    return row


class Form(QWidget):
    def __init__(self, act: Callable[[str], None]) -> None:
        super().__init__()
        self._act = act
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.surveys, self.statuses, self.classes = QComboBox(), QComboBox(), QComboBox(editable=True)
        for status in ("unreviewed", "unsure", "confirmed", "rejected"):
            self.statuses.addItem(status_name(status), status)
        self.statuses.addItem(tr("All"), None)
        for box in (self.surveys, self.classes):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.classes.setCompleter(None)
        self.classes.setToolTip(tr("Class. 4 picks the next; or type a new one and press Enter."))
        self.who = QLineEdit(placeholderText=tr("Your name"), toolTip=tr("Recorded with each decision"))
        self.note = QLineEdit(placeholderText=tr("Note (N)"))
        self.progress, self.title, self.facts, self.message = QProgressBar(), _label(), _label(), _label()
        self.title.setStyleSheet("font-weight: bold")
        self.message.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.tiles, self.browser, self.pages = Tiles(), Browser(), QStackedWidget()
        self.pages.addWidget(self.tiles)
        self.pages.addWidget(self.browser)

        self.buttons: dict[str, QToolButton] = {}
        grid = QGridLayout()
        grid.setSpacing(3)
        for index, (name, text, tip) in enumerate(self._buttons()):
            grid.addWidget(self._button(name, text, tip), *divmod(index, 5))
        for name in ("image", "group", "merge"):
            self.buttons[name].setCheckable(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(3)
        browse = self._button("open", "…", tr("Open a survey"))
        layout.addLayout(_row((self.surveys, 3), (browse, 0), (self.who, 2)))
        layout.addLayout(_row((self.statuses, 0), (self.progress, 1)))
        layout.addWidget(self.title)
        layout.addWidget(self.facts)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self.message)
        layout.addLayout(grid)
        layout.addLayout(_row((self.classes, 1), (self.note, 2)))

    def _buttons(self) -> list[tuple[str, str, str]]:
        return [
            ("confirm", tr("1 Confirm"), tr("It is the object looked for")),
            ("unsure", tr("2 Unsure"), tr("It stays on the map and in field packs")),
            ("reject", tr("3 Reject"), tr("It is kept and marked, but left out of field packs")),
            ("undo", tr("Undo"), tr("Backspace or Ctrl+Z")),
            ("skip", tr("Skip →"), tr("Right arrow")),
            ("image", tr("Image"), tr("The whole image, in which a click adds a missed object (Space)")),
            ("group", tr("Group"), tr("Look-alikes, to decide at once (G)")),
            ("merge", tr("Merge"), tr("Join it to another contact (M)")),
            ("split", tr("Split"), tr("Make a new contact of the views that you have clicked (S)")),
            ("back", tr("← Back"), tr("Left arrow")),
        ]

    def _button(self, name: str, text: str, tip: str) -> QToolButton:
        button = self.buttons[name] = QToolButton(text=text, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda _: self._act(name))
        return button

    def _action(self, event: QKeyEvent) -> str | None:
        if event.matches(QKeySequence.StandardKey.Undo):
            return "undo"
        commands = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        return None if event.modifiers() & commands or not self.hasFocus() else KEYS.get(event.key())

    def event(self, event: QEvent) -> bool:
        # Otherwise QGIS's own shortcuts would take S, Space and Ctrl+Z.
        if event.type() == QEvent.Type.ShortcutOverride and self._action(event):
            event.accept()
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        action = self._action(event)
        if action and (action in REPEATING or not event.isAutoRepeat()):
            self._act(action)
        elif event.key() in (Key.Key_Return, Key.Key_Enter, Key.Key_Escape):
            self.setFocus()  # Out of a text field, and back to the keys.

    def say(self, text: str, alarm: bool = False) -> None:
        self.message.setText(text)
        self.message.setStyleSheet("background: #fdeee3; color: #7a2e00; font-weight: bold" if alarm else "")

    def show_progress(self, tally: Counter[str]) -> None:
        total = sum(tally.values())
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(total - tally["unreviewed"])
        self.progress.setFormat(tr("{:,} of {:,} reviewed").format(total - tally["unreviewed"], total))
        self.progress.setToolTip(", ".join(f"{status_name(status)}: {number:,}" for status, number in tally.items()))

    def show_contact(self, contact: Row | None) -> None:
        self.note.setText((contact and contact["note"]) or "")
        self.classes.setCurrentText((contact and contact["class"]) or "")
        self.classes.setEditText((contact and contact["class"]) or "")
        self.note.setEnabled(bool(contact))
        if not contact:
            self.title.clear()
            self.facts.clear()
            return
        score = tr("added by a person") if contact["score"] is None else tr("score {:.2f}").format(contact["score"])
        self.title.setText(
            " · ".join([contact["contact_id"], contact["class"] or "?", score, status_name(contact["status"])])
        )
        facts = [tr("Seen in {} of {} images").format(contact["views"], contact["chances"])] if contact["views"] else []
        if not contact["point"]:
            facts.append(tr("no position"))
        elif contact["error_m"]:
            facts.append(tr("±{:.1f} m").format(contact["error_m"]))
        facts += [
            f"{name} {value:.3g}" if isinstance(value, float) else f"{name}: {str(value)[:80]}"
            for name, value in contact.items()
            if name not in _SHOWN_ELSEWHERE and value is not None
        ]
        self.facts.setText(" · ".join(facts))
