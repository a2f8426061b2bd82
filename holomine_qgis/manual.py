"""The manual in a window of its own, as the computer may have no network and nothing that shows Markdown."""

from typing import Any

from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QImage, QTextDocument
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QLabel, QTextBrowser, QVBoxLayout, QWidget

from ..holomine_engine.language import tr, translation_notice
from .settings import ROOT

PICTURE_WIDTH_PX = 820


class _Pages(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl) -> Any:
        """Pictures are fitted to the window here. Qt would drop pixels, which makes their text unreadable."""
        content = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource or not content:
            return content
        ratio = self.devicePixelRatioF()
        smooth = Qt.TransformationMode.SmoothTransformation
        picture = QImage.fromData(content).scaledToWidth(round(PICTURE_WIDTH_PX * ratio), smooth)
        picture.setDevicePixelRatio(ratio)
        return picture


class Manual(QDialog):
    """A window that shows the manual's pages, without a network."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("HoloMine help"))
        self.pages = _Pages(objectName="HoloMineManual")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, rejected=self.reject)
        for text, go in ((tr("Back"), self.pages.backward), (tr("Contents"), self.pages.home)):
            buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole).clicked.connect(go)
        layout = QVBoxLayout(self)
        for notice in translation_notice():
            text = tr("The manual is in English. Its glossary gives the terms in your language.")
            layout.addWidget(QLabel(f"{text} {notice}", wordWrap=True))
        layout.addWidget(self.pages)
        layout.addWidget(buttons)
        self.resize(PICTURE_WIDTH_PX + 80, 640)
        self.pages.setSource(QUrl.fromLocalFile(str(ROOT / "README.md")))
