"""The manual in a window of its own, as the computer may have no network and nothing that shows Markdown."""

from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QTextCursor, QTextImageFormat
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from ..holomine_engine.language import tr
from .settings import ROOT

PICTURE_WIDTH_PX = 820


class Manual(QDialog):
    """A window that shows the manual's pages, without a network."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("HoloMine help"))
        self.pages = QTextBrowser(objectName="HoloMineManual")
        self.pages.sourceChanged.connect(self._fit_pictures)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, rejected=self.reject)
        for text, go in ((tr("Back"), self.pages.backward), (tr("Contents"), self.pages.home)):
            buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole).clicked.connect(go)
        layout = QVBoxLayout(self)
        layout.addWidget(self.pages)
        layout.addWidget(buttons)
        self.resize(PICTURE_WIDTH_PX + 80, 640)
        self.pages.setSource(QUrl.fromLocalFile(str(ROOT / "README.md")))

    def _fit_pictures(self) -> None:
        document = self.pages.document()
        picture = document.find("\N{OBJECT REPLACEMENT CHARACTER}")
        while not picture.isNull():
            narrow = QTextImageFormat()
            narrow.setWidth(PICTURE_WIDTH_PX)
            picture.mergeCharFormat(narrow)
            picture = document.find("\N{OBJECT REPLACEMENT CHARACTER}", QTextCursor(picture))
