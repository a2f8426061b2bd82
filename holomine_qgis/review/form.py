"""The review panel's widgets and keys. What they do is in `panel`."""

from collections import Counter
from collections.abc import Callable

from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QProgressBar,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...holomine_engine.language import tr
from ...holomine_engine.scores.review_order import Outlook
from ...holomine_engine.survey.handle import FOUND
from ...holomine_engine.survey.records import Contact, ContactStatus
from ..classes import ClassBox
from .browser import Browser
from .overview import OverviewPage
from .session import DISPUTED, HIGH_REJECTED
from .tiles import Tiles
from .waterfall import WaterfallPage, sonar_sightings
from .words import facts_of, headline, likely_left, status_name

Key = Qt.Key
# The decisions are on digits, which every keyboard layout has.
KEYS = {
    Key.Key_1: "confirm", Key.Key_2: "unsure", Key.Key_3: "reject", Key.Key_4: "next_class", Key.Key_Backspace: "undo",
    Key.Key_Left: "back", Key.Key_Right: "skip", Key.Key_Space: "image", Key.Key_G: "group", Key.Key_M: "merge",
    Key.Key_S: "split", Key.Key_N: "write_note", Key.Key_Escape: "views", Key.Key_PageUp: "previous_image",
    Key.Key_PageDown: "next_image", Key.Key_T: "overview", Key.Key_W: "waterfall",
}  # fmt: skip
# The same letter keys in the Ukrainian layout.
KEYS |= {ord(letter): KEYS[ord(latin)] for letter, latin in zip("ПЬІТЕЦ", "GMSNTW", strict=True)}
REPEATING = ("back", "skip")  # Any other key counts once however long it is held, so nothing is decided unseen.
# The buttons, keys and menu entries that decide, and what they set.
DECISIONS = {
    "confirm": "confirmed", "unsure": "unsure", "reject": "rejected", "found": FOUND, "not_ordnance": "not_ordnance",
    "destroyed": "destroyed", "removed": "removed",
}  # fmt: skip
_MODES = ("image", "group", "merge", "overview", "waterfall")
# Where the words are too long for the first layout in a narrow panel, the second is taken.
_USUAL_ROWS = (
    ("confirm", "unsure", "reject", "undo", "skip"),
    ("image", "group", "merge", "split", "back", "waterfall"),
)
_NARROW_ROWS = (
    ("confirm", "unsure", "reject"),
    ("back", "skip", "undo", "waterfall"),
    ("image", "group", "merge", "split"),
)
MAX_ROW_PX = 440


def _label() -> QLabel:
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def _row(*parts: tuple[QWidget, int]) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget, stretch in parts:
        row.addWidget(widget, stretch)
    return row


def _lists() -> QComboBox:
    """The lists of contacts that the reviewer can work through."""
    box = QComboBox()
    for status in (ContactStatus.UNREVIEWED, ContactStatus.UNSURE, ContactStatus.CONFIRMED, ContactStatus.REJECTED):
        box.addItem(status_name(status), status.value)
    box.addItem(tr("Disputed"), DISPUTED)
    box.addItem(tr("Rejected, high score"), HIGH_REJECTED)
    box.addItem(tr("All"), None)
    return box


class Form(QWidget):
    """`act` is called with the name of each key or button that is pressed."""

    def __init__(self, act: Callable[[str], None]) -> None:
        super().__init__()
        self._act = act
        self._is_for_new_objects = False  # What the class box stands for.
        self._class_was_typed = False
        self._new_class = ""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.surveys = QComboBox()
        self.statuses = _lists()
        self.classes = ClassBox()
        for box in (self.surveys, self.classes):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.classes.setCompleter(None)
        self.classes.setToolTip(tr("4 picks the next class; or type a new one."))
        self.classes.lineEdit().textEdited.connect(self._class_typed)
        self.class_label = QLabel()
        self.who = QLineEdit(placeholderText=tr("Your name"), toolTip=tr("Recorded with each decision"))
        self.note = QLineEdit(placeholderText=tr("Note (N)"))
        self.reason = QLineEdit(placeholderText=tr("Why reject it? Enter saves, and Esc cancels."), visible=False)
        self.progress = QProgressBar()
        self.likely_left = _label()
        self.title = _label()
        self.title.setStyleSheet("font-weight: bold")
        self.facts = _label()
        self.message = _label()
        self.message.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.tiles = Tiles()
        self.browser = Browser()
        self.overview = OverviewPage()
        self.waterfall = WaterfallPage()
        self.pages = QStackedWidget()
        for page in (self.tiles, self.browser, self.overview, self.waterfall):
            self.pages.addWidget(page)
        self.buttons: dict[str, QToolButton] = {}
        self._lay_out(self._button_grid())

    def _lay_out(self, buttons: QVBoxLayout) -> None:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(3)
        browse = self._button("open", "…", tr("Open a survey"))
        layout.addLayout(_row((self.surveys, 3), (browse, 0), (self.who, 2)))
        layout.addLayout(_row((self.statuses, 0), (self.progress, 1), (self.buttons["overview"], 0)))
        layout.addWidget(self.likely_left)
        layout.addWidget(self.title)
        layout.addWidget(self.facts)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self.message)
        layout.addWidget(self.reason)
        layout.addLayout(buttons)
        layout.addLayout(_row((self.class_label, 0), (self.classes, 5), (self.note, 3), (self.buttons["field"], 0)))

    def _button_grid(self) -> QVBoxLayout:
        widths = {name: self._button(name, text, tip).sizeHint().width() for name, text, tip in self._buttons()}
        fits = all(sum(widths[name] for name in row) <= MAX_ROW_PX for row in _USUAL_ROWS)
        grid = QVBoxLayout()
        grid.setSpacing(3)
        for row in _USUAL_ROWS if fits else _NARROW_ROWS:
            grid.addLayout(_row(*((self.buttons[name], 1) for name in row)))
        self._button("overview", tr("Task"), tr("The task's flights, coverage and contacts (T)"))
        self._button("field", tr("Field"), tr("What a team on the spot reported"))
        for name in _MODES:
            self.buttons[name].setCheckable(True)
        menu = QMenu(self)
        outcomes = [ContactStatus.NOT_ORDNANCE, ContactStatus.DESTROYED, ContactStatus.REMOVED]
        for name, text in (("found", tr("Found")), *((status.value, status_name(status)) for status in outcomes)):
            menu.addAction(text).triggered.connect(lambda _, name=name: self._act(name))
        self.buttons["field"].setMenu(menu)
        self.buttons["field"].setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return grid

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
            ("waterfall", tr("Waterfall"), tr("The sonar's pings, to measure a shadow or correct the bottom (W)")),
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
            if event.key() == Key.Key_Escape:
                self.reason.hide()

    def say(self, text: str, alarm: bool = False) -> None:
        """Show a message under the pictures."""
        self.message.setText(text)
        self.message.setStyleSheet("background: #fdeee3; color: #7a2e00; font-weight: bold" if alarm else "")

    def ask_for_reason(self, question: str) -> None:
        """For a rejection. Enter in the `reason` field gives the answer."""
        self.say(question, alarm=True)
        self.reason.clear()
        self.reason.show()
        self.reason.setFocus()

    def is_typing(self) -> bool:
        """Whether the reviewer is in the middle of a note, a class or a reason."""
        return any(field.hasFocus() for field in (self.note, self.classes, self.reason)) or self._class_was_typed

    def show_page(self, mode: str) -> None:
        """Over the whole image, the class box is for new objects, and keeps what it last held there."""
        for name in _MODES:
            self.buttons[name].setChecked(name == mode)
        pages = {"image": self.browser, "overview": self.overview, "waterfall": self.waterfall}
        self.pages.setCurrentWidget(pages.get(mode, self.tiles))
        if self._is_for_new_objects:
            self._new_class = self.classes.kind
        self._is_for_new_objects = mode == "image"
        self.class_label.setText(tr("New objects:") if self._is_for_new_objects else tr("Class:"))

    def show_progress(self, tally: Counter[ContactStatus]) -> None:
        """`tally` holds the number of contacts with each status."""
        total = sum(tally.values())
        reviewed = total - tally[ContactStatus.UNREVIEWED]
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(reviewed)
        self.progress.setFormat(tr("{reviewed:,} of {total:,} reviewed", reviewed=reviewed, total=total))
        self.progress.setToolTip(", ".join(f"{status_name(status)}: {number:,}" for status, number in tally.items()))

    def show_outlook(self, outlook: Outlook | None) -> None:
        """How many of the unreviewed contacts are likely to be ordnance, once that can be said."""
        self.likely_left.setVisible(outlook is not None)
        self.likely_left.setText(likely_left(outlook) if outlook else "")

    def show_contact(self, contact: Contact | None) -> None:
        """Fill every field afresh."""
        self.reason.hide()
        self.note.setText((contact and contact.note) or "")
        self.note.setEnabled(bool(contact))
        self.buttons["waterfall"].setVisible(bool(sonar_sightings(contact)))
        own_class = (contact and contact.kind) or ""
        new_class = self._new_class or own_class or self.classes.itemData(0) or ""
        self.show_class(new_class if self._is_for_new_objects else own_class)
        self.show_facts(contact)

    def show_facts(self, contact: Contact | None) -> None:
        """The two lines above the pictures."""
        self.title.setText(headline(contact) if contact else "")
        self.facts.setText(facts_of(contact) if contact else "")

    def show_opinions(self, opinions: list[str]) -> None:
        """Add what people have said of the contact to its facts."""
        self.facts.setText("\n".join([self.facts.text(), *opinions]))

    def offer_classes(self, names: list[str]) -> None:
        """Those of a newly opened survey."""
        self._new_class = ""
        self.classes.offer(names)

    def show_class(self, name: str) -> None:
        """It joins the classes on offer."""
        self.classes.choose(name)
        self._class_was_typed = False

    def show_next_class(self) -> None:
        """The one after that in the box."""
        self.show_class(self.classes.following())

    def typed_class(self) -> str | None:
        """A class that the reviewer has typed for the contact on the screen, and that is not saved yet."""
        return self.classes.kind or None if self._class_was_typed else None

    def _class_typed(self, _: str) -> None:
        self._class_was_typed = not self._is_for_new_objects
