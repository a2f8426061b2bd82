// The brief on paper. `brief` has the fields of planning/brief/contents.py's Contents.
#let brief = json(bytes(sys.inputs.brief))
#set document(title: brief.title)
#set page(paper: "a4", margin: (x: 17mm, y: 18mm), numbering: "1 / 1")
#set text(size: 10.5pt, lang: brief.language)
#show heading: set block(above: 1.3em, below: 0.7em)

#let notice(fill, edge, body) = block(width: 100%, inset: 8pt, fill: rgb(fill), stroke: (left: 3pt + rgb(edge)), body)

#let picture(map) = box(stroke: 0.5pt + gray, clip: true)[
  #image(bytes(map.svg), format: "svg", width: 100%)
  #place(bottom + left, dx: 4mm, dy: -5mm, text(size: 9pt, map.scale))
  #place(top + right, dx: -3mm, dy: 3mm, text(size: 9pt)[↑ #brief.labels.north])
]

#let section(part) = {
  heading(level: 2, part.title)
  block(sticky: true, part.intro)
  if part.rows.len() > 0 {
    let last = part.header.len() - 1
    let stretches = part.words.contains(last)
    let longest(index) = calc.max(
      ..(part.header, ..part.rows).map(row => row.at(index).split(" ")).flatten().map(word => word.clusters().len()),
    )
    let width-of(index) = calc.max(16mm, 1.75mm * longest(index) + 2mm)
    set text(size: 9pt)
    table(
      // The reasons take the room that the other columns leave.
      columns: range(last + 1).map(index => {
        if stretches and index == last { 1fr } else if part.words.contains(index) or last < 4 { auto }
        else if stretches { if index == 0 { 9mm } else { width-of(index) } } else { 1fr }
      }),
      align: (x, _) => if part.words.contains(x) { left } else { right },
      stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + gray }),
      inset: 4pt,
      table.header(..part.header.map(strong)),
      ..part.rows.flatten().map(cell => table.cell(breakable: false, cell)),
    )
  }
}

#text(size: 20pt, strong(brief.title))
#notice("#e8f3fa", "#0072b2", strong(brief.lead.first()))
#list(..brief.lead.slice(1))
#notice("#fdeee3", "#d55e00", brief.caution)

#block(breakable: false)[
  #picture(brief.overview)
  #set text(size: 9pt)
  #for (colour, meaning) in brief.legend {
    box[#box(width: 8pt, height: 8pt, fill: rgb(colour), stroke: 0.4pt + gray) #meaning #h(8pt)]
    [ ]
  }
]

#if brief.districts != none { section(brief.districts) }
#section(brief.left_out)
#if brief.details.len() > 0 [
  == #brief.labels.closer
  #grid(columns: (1fr, 1fr), gutter: 4mm, ..brief.details.map(picture))
]
#section(brief.clusters)

== #brief.labels.notes
#for note in brief.notes + brief.notice { par(note) }
