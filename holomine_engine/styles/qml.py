"""Styles as plain records, and their form in QGIS's QML. Sizes are in millimetres on the screen or the page.

Colours are "red,green,blue" or "red,green,blue,alpha". Expressions name each field in double quotes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

OWN_START = "<!DOCTYPE qgis>\n"
OWN_PROPERTY = "holomine/style"  # By it, the plugin knows a loaded layer whose legend it may translate.
WORDS_VARIABLE = "holomine_words"  # The plugin sets it on such a layer: JSON of English words and the user's.
NULL = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"  # In a list of choices, QGIS stores no value for this one.
_REPLACE_PIXELS = 13  # QgsPainting.BlendSource
_SYMBOL_TYPES = {"SimpleMarker": "marker", "SimpleLine": "line", "SimpleFill": "fill", "LinePatternFill": "fill"}


@dataclass(frozen=True)
class Paint:
    """One layer of a symbol. `kind` and the names of the options are QGIS's."""

    kind: str
    options: Mapping[str, Any]
    expressions: Mapping[str, str] = field(default_factory=dict)  # For the properties that vary.
    inner: Sequence["Paint"] = ()


Symbol = Sequence[Paint]  # From the bottom up.


@dataclass(frozen=True)
class Rule:
    """One line of the legend. Features of a higher `level` are drawn over the others."""

    label: str
    where: str
    symbol: Symbol
    level: int = 0


@dataclass(frozen=True)
class Labels:
    """`text`, `shown` and `priority`, which runs from 0 to 10, are expressions."""

    text: str
    size_pt: float = 8
    shown: str = "TRUE"
    priority: str = "9"  # At 10, a label may cover a marker.


@dataclass(frozen=True, kw_only=True)
class Style:
    """A layer has one `symbol`, or `rules`."""

    shape: str  # "marker", "line" or "fill".
    symbol: Symbol = ()
    rules: Sequence[Rule] = ()
    selected: Symbol = ()  # It takes the place of the usual symbol.
    labels: Labels | None = None
    merged: bool = False  # Shapes that overlap are drawn as one.
    flat: bool = False  # A shape replaces those under it, so see-through fills do not add up.
    order_by: str | None = None  # Higher values are drawn later.
    smallest_scale: int = 0  # The layer is hidden on maps smaller than 1 to this.
    title_field: str | None = None
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # For each field, labels and their values.
    picture_field: str | None = None
    read_only: Sequence[str] = ()
    more: str = ""  # Further elements of QML.


def translated(english: str) -> str:
    """An expression for the user's word for the value of another. Without the plugin it stays English."""
    return f"coalesce(map_get(from_json(coalesce(@{WORDS_VARIABLE}, '{{}}')), {english}), {english})"


def element(tag: str, *children: str, **attributes: Any) -> str:
    """XML, whose `children` are XML already. A last underscore is dropped from an attribute's name."""
    listed = "".join(f' {name.removesuffix("_")}="{escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{''.join(children)}</{tag}>\n"


def document(*children: str, **attributes: Any) -> str:
    """A whole QML file."""
    mark = element("customproperties", _options({OWN_PROPERTY: 1}))
    return OWN_START + element("qgis", *children, mark, version="3.40.0", **attributes)


def write_qml(style: Style, renamed: Mapping[str, str]) -> str:
    """The style of a layer in which each field of `renamed` has that other name."""
    text = document(
        _renderer(style),
        _selection(style),
        _labeling(style.labels, style.shape) if style.labels else "",
        element("featureBlendMode", str(_REPLACE_PIXELS * style.flat)),
        _forms(style, renamed),
        element("previewExpression", escape(f'"{style.title_field}"')) if style.title_field else "",
        style.more,
        labelsEnabled=int(bool(style.labels)),
        hasScaleBasedVisibilityFlag=int(bool(style.smallest_scale)),
        minScale=style.smallest_scale,
        maxScale=0,
    )
    quote = escape('"')
    # Split at the quotes, so that two fields can exchange their names.
    return quote.join(escape(renamed[part]) if part in renamed else part for part in text.split(quote))


def _options(values: Mapping[str, Any], **name: str) -> str:
    children = (
        _options(value, name=key)
        if isinstance(value, Mapping)
        else element("Option", name=key, type="int" if isinstance(value, int) else "QString", value=value)
        for key, value in values.items()
    )
    return element("Option", *children, type="Map", **name)


def _varying(tag: str, expressions: Mapping[str, str]) -> str:
    properties = {name: {"active": 1, "expression": text, "type": 3} for name, text in expressions.items()}
    return element(tag, _options({"properties": properties})) if properties else ""


def _symbol(symbol: Symbol, shape: str, name: object, level: int = 0) -> str:
    layers = (
        element(
            "layer",
            _options(paint.options),
            _varying("data_defined_properties", paint.expressions),
            _symbol(paint.inner, _SYMBOL_TYPES[paint.inner[0].kind], f"@{name}@{number}") if paint.inner else "",
            class_=paint.kind,
            enabled=1,
            pass_=level,
        )
        for number, paint in enumerate(symbol)
    )
    return element("symbol", *layers, name=name, type=shape)


def _renderer(style: Style) -> str:
    if style.rules:
        numbered = list(enumerate(style.rules))
        rules = (element("rule", key=key, symbol=key, filter=rule.where, label=rule.label) for key, rule in numbered)
        symbols = (_symbol(rule.symbol, style.shape, key, rule.level) for key, rule in numbered)
        order = element("orderByClause", escape(style.order_by), asc=1, nullsFirst=0) if style.order_by else ""
        parts = (element("rules", *rules, key="all"), element("symbols", *symbols), element("orderby", order))
        renderer = element("renderer-v2", *parts, type="RuleRenderer", enableorderby=int(bool(order)))
    else:
        renderer = element(
            "renderer-v2", element("symbols", _symbol(style.symbol, style.shape, 0)), type="singleSymbol"
        )
    return element("renderer-v2", renderer, type="mergedFeatureRenderer") if style.merged else renderer


def _selection(style: Style) -> str:
    if not style.selected:
        return ""
    symbol = element("selectionSymbol", _symbol(style.selected, style.shape, ""))
    return element("selection", element("selectionColor", invalid=1), symbol, mode="CustomSymbol")


def _labeling(labels: Labels, shape: str) -> str:
    is_point = shape == "marker"
    buffer = element("text-buffer", bufferDraw=1, bufferSize=0.7, bufferColor="255,255,255,255", bufferOpacity=0.9)
    font = {"fontSize": labels.size_pt, "fontWeight": 50, "textColor": "0,0,0,255", "textOpacity": 1}
    settings = (
        element("text-style", buffer, fieldName=labels.text, isExpression=1, **font),
        # Beside a point in the usual order of corners, or level inside a polygon.
        element("placement", placement=6 if is_point else 4, dist=2.4, distUnits="MM", priority=10),
        element("rendering", drawLabels=1, obstacle=int(is_point), obstacleFactor=2),
        _varying("dd_properties", {"Show": labels.shown, "Priority": labels.priority}),
    )
    return element("labeling", element("settings", *settings), type="simple")


def _forms(style: Style, renamed: Mapping[str, str]) -> str:
    def widget(name: str, kind: str, options: str) -> str:
        editor = element("editWidget", element("config", options), type=kind)
        return element("field", editor, name=renamed.get(name, name))

    widgets = []
    for name, choices in style.choices.items():
        entries = (_options({label: value}) for label, value in choices.items())
        listed = element("Option", *entries, name="map", type="List")
        widgets.append(widget(name, "ValueMap", element("Option", listed, type="Map")))
    if style.picture_field:
        viewer = _options({"DocumentViewer": 1, "RelativeStorage": 1})
        widgets.append(widget(style.picture_field, "ExternalResource", viewer))
    fixed = (element("field", name=renamed.get(name, name), editable=0) for name in style.read_only)
    return element("fieldConfiguration", *widgets) + element("editable", *fixed)
