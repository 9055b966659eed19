//! CFGs and e-graphs for Graphviz.

use std::io::{self, Write};

use phisat::study::{Listing, RoundGraph, Study};

/// A line is cut at this many characters, for Graphviz refuses very wide nodes.
const MAX_LINE: usize = 120;
/// Likewise a block at this many lines.
const MAX_LINES: usize = 100;
const FONT: &str = "fontname=\"monospace\" fontsize=11";

/// The graphs of one function, each on its own.
pub fn graphs(name: &str, study: &Study) -> String {
    let listings = [("before", &study.before), ("after", study.after.as_ref().unwrap_or(&study.before))];
    let cfgs = listings.map(|(side, listing)| graph(name, side, cfg(listing)));
    let egraphs =
        study.rounds.iter().map(|round| graph(name, &format!("e-graph of round {}", round.round), egraph(round)));
    cfgs.into_iter().chain(egraphs).collect()
}

pub fn write<'g>(mut graphs: impl Iterator<Item = &'g String>, out: &mut impl Write) -> io::Result<()> {
    graphs.try_for_each(|graph| out.write_all(graph.as_bytes()))
}

/// One line as the inside of a label, where Graphviz gives a meaning to quotes, backslashes and entities.
fn escaped(line: &str) -> String {
    let cut = line.char_indices().nth(MAX_LINE).map_or(line.len(), |(offset, _)| offset);
    let text = line[..cut].replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    text.replace(char::is_control, "\u{fffd}") + if cut < line.len() { "…" } else { "" }
}

fn graph(function: &str, subject: &str, statements: Vec<String>) -> String {
    let title = format!("\"@{}, {subject}\"", escaped(function));
    let defaults =
        format!("graph [label={title} labelloc=t compound=true {FONT}]\n  node [shape=box {FONT}]\n  edge [{FONT}]");
    format!("digraph {title} {{\n  {defaults}\n  {}\n}}\n", statements.join("\n  "))
}

fn cfg(listing: &Listing) -> Vec<String> {
    let mut statements = Vec::new();
    for block in &listing.blocks {
        let lines: Vec<&str> = block.lines.iter().flat_map(|line| line.1.lines()).collect();
        let rest = (lines.len() > MAX_LINES).then(|| format!("… and {} more lines", lines.len() - MAX_LINES));
        let shown = lines.into_iter().take(MAX_LINES).map(escaped).chain(rest);
        let body: String = shown.map(|line| format!("  {line}\\l")).collect();
        statements.push(format!("b{} [label=\"{}:\\l{body}\"]", block.id, escaped(&block.name)));
        let edge = |(to, label): &(u32, String)| format!("b{} -> b{to} [label=\"{}\"]", block.id, escaped(label));
        statements.extend(block.exits.iter().map(edge));
    }
    statements
}

fn egraph(round: &RoundGraph) -> Vec<String> {
    let (mut statements, mut arrows) = (Vec::new(), Vec::new());
    for (index, class) in round.classes.iter().enumerate() {
        statements.push(format!("subgraph cluster{index} {{"));
        statements.push(format!("  graph [label=\"{}\" style=\"dashed,rounded\"]", escaped(&class.title)));
        for (position, node) in class.nodes.iter().enumerate() {
            let rule = node.rule.as_deref().map(escaped);
            let notes: Vec<String> = rule.into_iter().chain(node.cost.map(|cost| format!("cost {cost:.2}"))).collect();
            let style = match (node.is_extracted, node.cost) {
                (true, _) => "style=filled fillcolor=\"#c9f0d4\"",
                (false, Some(_)) => "style=solid",
                (false, None) => "style=dotted fontcolor=gray40",
            };
            let label = format!("{}\\n{}", escaped(&node.text), notes.join(", "));
            statements.push(format!("  c{index}n{position} [label=\"{label}\" {style}]"));
            for &(child, is_needed) in &node.children {
                let color = if is_needed { "black" } else { "gray60" };
                let head = if child == index { String::new() } else { format!(" lhead=cluster{child}") };
                arrows.push(format!("c{index}n{position} -> c{child}n0 [color={color}{head}]"));
            }
        }
        statements.push("}".to_owned());
    }
    statements.extend(arrows);
    statements
}
