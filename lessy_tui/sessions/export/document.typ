// Lays out the data from pdf.py. Strings are placed as text and never evaluated.
#let doc = json(bytes(sys.inputs.document))
#let (accent, muted, rule, tint) = (rgb("#7a2418"), rgb("#66615a"), rgb("#cfc8bb"), rgb("#f5f2ec"))
#let mono = "DejaVu Sans Mono"

#set document(title: doc.title)
#set text(font: "Libertinus Serif", size: 11pt)
#set par(leading: 0.6em, spacing: 0.95em)
#set page(paper: doc.paper, margin: (x: 24mm, top: 22mm, bottom: 25mm), footer: context {
  set text(size: 9pt, fill: muted)
  grid(columns: (1fr, auto), column-gutter: 2em, doc.title, counter(page).display("1 / 1", both: true))
})
#set list(indent: 0.4em, spacing: 0.72em, marker: ([•], [–]))
#set enum(indent: 0.2em, spacing: 0.72em)
#show raw: set text(font: mono, size: 8.7pt)
#show link: set text(fill: accent)
#show regex("[♠♣♤♧]"): set text(font: mono, size: 1.05em)
#show regex("[♥♦♡♢]"): set text(font: mono, size: 1.05em, fill: rgb("#b3261e"))

#show heading: it => {
  // In a conversation, the headings of an answer stay below the title in size.
  let sizes = if doc.standalone { (22pt, 15pt, 12.5pt) } else { (15pt, 13.5pt, 12pt) }
  set text(size: sizes.at(it.level - 1, default: 11pt), fill: accent)
  let ruled = doc.standalone and it.level <= 2
  block(
    width: 100%,
    above: if it.level <= 2 { 20pt } else { 15pt },
    below: 9pt,
    sticky: true,
    stroke: if ruled { (bottom: (if it.level == 1 { 1.2pt } else { 0.5pt }) + accent) },
    inset: (bottom: if ruled { 5pt } else { 0pt }),
    it.body,
  )
}

#let inline(runs) = for run in runs {
  let body = if "code" in run { raw(run.text) } else { [#run.text] }
  if "bold" in run { body = strong(body) }
  if "italic" in run { body = emph(body) }
  if "struck" in run { body = strike(body) }
  if "footnote" in run { body = footnote(body) }
  if "link" in run { link(run.link, body) } else { body }
}

// A short block stays on one page, and a long one may break.
#let kept(body, limit: 160pt, ..style) = layout(room => {
  let whole = block.with(width: 100%, ..style)
  whole(breakable: measure(whole(body), width: room.width).height > limit, body)
})

#let ruled-table(node) = {
  let count = node.widths.len()
  set text(size: if count > 12 { 7pt } else if count > 7 { 8.5pt } else { 10pt })
  let cells = table(
    columns: node.widths.map(share => if share == 0 { auto } else { share * 1fr }),
    align: node.align.map(side => (center: center, right: right).at(side, default: start)),
    inset: (x: if count > 7 { 3pt } else { 6pt }, y: 4.5pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.8pt + accent } else { 0.4pt + rule }),
    fill: (_, y) => if y > 0 and calc.even(y) { tint },
    table.header(..node.rows.first().map(cell => strong(inline(cell)))),
    ..node.rows.slice(1).map(row => row.map(inline)).flatten(),
  )
  if node.rows.len() < 12 { kept(cells) } else { cells }
}

#let blocks(nodes, nested: false) = for node in nodes {
  if node.type == "paragraph" {
    par(inline(node.runs))
  } else if node.type == "heading" {
    heading(level: node.level, inline(node.runs))
  } else if node.type == "code" {
    block(width: 100%, fill: tint, inset: 8pt, radius: 2pt, raw(node.text, block: true, lang: node.language))
  } else if node.type == "rule" {
    block(above: 14pt, below: 14pt, line(length: 100%, stroke: 0.5pt + rule))
  } else if node.type == "table" {
    ruled-table(node)
  } else if node.type == "quote" {
    // A quotation with a heading, such as a stat block, is read as one card.
    let is_card = node.blocks.len() > 0 and node.blocks.first().type == "heading"
    let frame = if nested { block.with(width: 100%) } else if is_card { kept.with(limit: 480pt) } else { kept }
    frame(blocks(node.blocks, nested: true), fill: tint, stroke: (left: 2pt + accent), inset: (x: 10pt, y: 8pt))
  } else {
    let items = ()
    for item in node.items {
      items.push({
        set par(spacing: 0.72em)
        blocks(item, nested: true)
      })
    }
    if node.numbers == none { list(..items) } else {
      enum(..node.numbers.zip(items).map(((number, item)) => enum.item(number, item)))
    }
  }
}

#let notes(lines) = if lines.len() > 0 {
  set text(size: 9pt, fill: muted)
  set par(spacing: 0.7em, hanging-indent: 1.2em)
  block(above: 11pt, for note in lines { par(note) })
}

#if not doc.standalone {
  block(width: 100%, stroke: (bottom: 1.2pt + accent), inset: (bottom: 8pt), {
    par(text(size: 20pt, weight: "bold", fill: accent, doc.title))
    par(text(fill: muted, doc.subtitle))
  })
}

#for entry in doc.entries {
  let body = {
    if entry.speaker != "" and not doc.standalone {
      block(above: 16pt, below: 7pt, sticky: true, text(fill: accent, weight: "bold", smallcaps(entry.speaker)))
    }
    blocks(entry.text)
    notes(entry.notes)
  }
  if entry.kind == "user" { block(above: 18pt, width: 100%, fill: tint, inset: 9pt, radius: 3pt, body) } else { body }
}
