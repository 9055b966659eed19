//! Pieces of control flow with holes, from `shapes.txt`.

use std::sync::LazyLock;

use super::{BOOL, Block, Builder, Ty};

static SHAPES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    let lines = |shape: &'static str| shape.lines().filter(|line| !line.starts_with(';')).map(str::trim).collect();
    include_str!("shapes.txt").split("\n\n").map(lines).filter(|lines: &Vec<_>| !lines.is_empty()).collect()
});

impl Builder {
    /// Continues the current block with a shape, whose last block is then the current one.
    pub(super) fn shape(&mut self) {
        let shape = &SHAPES[self.rng.usize(..SHAPES.len())];
        let has = |word| shape.iter().any(|line| line.contains(word));
        // The two kinds of exception handling do not mix, so only the entry block starts one that was not planned.
        let (funclets, head) = (has("cleanuppad"), self.at);
        if funclets && (self.has_invokes || head > 0) || has("landingpad") && !self.has_invokes && head > 0 {
            return;
        }
        let labels: Vec<&str> =
            ["head"].into_iter().chain(shape.iter().filter_map(|it| it.strip_suffix(':'))).collect();
        let (first, mut holes) = (self.blocks.len(), Vec::new());
        for (position, line) in shape.iter().enumerate() {
            if line.ends_with(':') {
                let Block { scope, laps, .. } = &self.blocks[head];
                self.at = self.blocks.len();
                self.blocks.push(Block { scope: scope.clone(), laps: laps.clone(), ..Block::default() });
                continue;
            }
            let (line, mut text) = (self.alternatives(line), String::new());
            for piece in line.split_inclusive([' ', ',', '(', ')']) {
                let (word, end) = piece.split_at(piece.trim_end_matches([' ', ',', '(', ')']).len());
                let label = labels.iter().position(|&label| Some(label) == word.strip_prefix('%'));
                text += &match (word.chars().next(), label) {
                    (_, Some(0)) => format!("%b{head}"),
                    (_, Some(index)) => format!("%b{}", first + index - 1),
                    (Some('%'), _) => format!("{word}.{first}"),
                    (Some('?' | '#'), _) => self.within(head, |builder| builder.hole(word, &mut holes)),
                    _ => word.replace("$T", &self.int().to_string()),
                };
                text += end;
            }
            if !funclets && !text.contains(" phi ") && !text.contains("landingpad") && self.one_in(14) {
                self.statement();
            }
            if shape.get(position + 1).is_some_and(|next| next.ends_with(':')) {
                self.blocks[self.at].exit = text;
            } else if let Some(result) = text.strip_prefix("yield ") {
                self.assign(self.int(), result.into());
            } else {
                self.push(text);
            }
        }
    }

    /// Picks one of each `<a|b>`.
    fn alternatives(&mut self, line: &str) -> String {
        let mut pieces = line.split('<');
        let mut text = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            match piece.split_once('>').filter(|(choices, _)| choices.contains('|')) {
                Some((choices, rest)) => text.extend([self.pick(&choices.split('|').collect::<Vec<_>>()), rest]),
                None => text.extend(["<", piece]),
            }
        }
        text
    }

    fn hole(&mut self, name: &str, filled: &mut Vec<(String, String)>) -> String {
        if let Some((_, operand)) = filled.iter().find(|hole| hole.0 == name) {
            return operand.clone();
        }
        let operand = match name {
            "?c" | "?d" | "?e" if self.rng.bool() => self.condition(),
            "?c" | "?d" | "?e" => self.operand(BOOL),
            "?p" | "?q" => self.operand(Ty::Ptr),
            _ if name.starts_with('#') => self.constant(self.int()),
            _ => self.operand(self.int()),
        };
        filled.push((name.into(), operand.clone()));
        operand
    }
}
