"""Classes of ordnance in the user's language. A survey holds the English name, which stand-offs and symbols go by."""

from collections.abc import Iterable

from qgis.PyQt.QtWidgets import QComboBox

from ..holomine_engine.language import noted, tr

UNKNOWN_CLASS = noted("unknown")
# Those that HoloMine gives. A class that a user named stays as they wrote it.
OWN_CLASSES = (
    noted("AP mine"),
    noted("AT mine"),
    noted("submunition"),
    noted("projectile"),
    noted("object"),
    noted("mine"),
    noted("undecided"),
    UNKNOWN_CLASS,
)


def class_name(kind: str) -> str:
    """What the user reads for a stored class."""
    return tr(kind) if kind in OWN_CLASSES else kind


class ClassBox(QComboBox):
    """A list of classes, into which a new one can be typed. Its methods take and give stored classes."""

    def __init__(self) -> None:
        super().__init__(editable=True)

    @property
    def kind(self) -> str:
        """The class in the box, or "". The typed name of one of HoloMine's own classes stands for that class."""
        text = str(self.currentText().strip())
        if self.currentData() and text == self.itemText(self.currentIndex()):
            return str(self.currentData())
        translated = (kind for kind in OWN_CLASSES if class_name(kind) != kind)
        return next((kind for kind in translated if class_name(kind).casefold() == text.casefold()), text)

    def offer(self, kinds: Iterable[str]) -> None:
        """In place of those on offer."""
        self.clear()
        for kind in dict.fromkeys(kinds):
            self.addItem(class_name(kind), kind)

    def choose(self, kind: str) -> None:
        """It joins the classes on offer."""
        for index in reversed(range(self.count())):
            if self.itemData(index) is None:  # Qt lists whatever is typed, in any spelling.
                self.removeItem(index)
        if kind and self.findData(kind) < 0:
            self.addItem(class_name(kind), kind)
        self.setCurrentIndex(self.findData(kind))
        self.setEditText(class_name(kind))
        self.lineEdit().setCursorPosition(0)  # Of a long name, the start says most.

    def following(self) -> str:
        """The class on offer after that in the box."""
        return str(self.itemData((self.findData(self.kind) + 1) % max(self.count(), 1)) or "")
