//! Instances of patterns, and near misses of them.
//!
//! The patterns are the left-hand sides of the shipped rules, so a new rule about values is tried with no change here.

use std::sync::LazyLock;

use super::values::spell;
use super::{BOOL, Builder, Ty, WIDTHS, pick};
use crate::sexp::Sexp;

const BINARY: [&str; 13] =
    ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"];
const EXTREMES: [&str; 4] = ["smin", "smax", "umin", "umax"];
pub const COMPARISONS: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const OTHERS: &str = "as either use int i1 not neg abs select freeze trunc zext sext bitcast ptrtoint inttoptr offset \
    gep extractvalue insertvalue load store";

/// Everyday code, and operands of which some bits are known.
const PLAIN: &str = "(?op ?x ?y) (?op ?x ?y) (?op ?x #k) (?op ?x #k) (add ?x #k) (?op ?x) (select ?c ?x ?y) (freeze ?x)
    (select ?c #a #b) (select ?c ?x #k) (udiv ?x (or ?y 1)) (srem ?x #k) (sdiv ?x ?y) (abs ?x) (umin ?x ?y) (smax ?x #k)
    (and ?x #k) (?cmp ?x ?y) (?cmp ?x #k) (and (?cmp ?x #a) (?cmp ?x #b)) (select (?cmp ?x ?y) (?cmp ?y #k) false)
    (select (?cmp ?x #k) true ?c) (or (or (eq ?x #a) (eq ?x #b)) (eq ?x #c)) (not ?c) (?cmp (offset ?p #k) ?q)
    (select (select (ne ?x #a) (ne ?x #b) false) (ne ?x #c) false) (eq ?p null) (extractvalue ?i ?a)
    (insertvalue ?i ?a ?x) (offset ?p #k) (gep _ ?p (and ?x 3)) (fadd ?x ?y) (fmul ?x ?y) (fneg ?x) (fcmp ?x ?y)";
const BOUNDED: &str = "(and ?x #k) (and ?x 3) (or ?x #k) (lshr ?x #k) (shl ?x #k) (zext ?x) (sext ?x) (urem ?x 5)";

static PLAIN_PATTERNS: LazyLock<Vec<Sexp>> = LazyLock::new(|| Sexp::read(PLAIN));
static BOUNDED_PATTERNS: LazyLock<Vec<Sexp>> = LazyLock::new(|| Sexp::read(BOUNDED));
/// For each rule about values alone, its pattern under each choice of its `:for` words.
static RULE_PATTERNS: LazyLock<Vec<Vec<Sexp>>> = LazyLock::new(|| {
    let rules = phisat::Rules::shipped();
    let patterns = rules.list().iter().flat_map(|rule| Sexp::read(&rule.text)).map(|rule| patterns(&rule));
    patterns.filter(|patterns| patterns.iter().all(is_buildable)).collect()
});

fn patterns(rule: &Sexp) -> Vec<Sexp> {
    let mut patterns = vec![rule.items[2].clone()];
    for clause in rule.items.split(|item| item.atom == ":for").skip(1) {
        let fill = |pattern: &Sexp, choice: &Sexp| {
            let mut pattern = pattern.clone();
            pattern.replace(
                clause[0].head(),
                choice.items.first().filter(|_| clause[0].atom.is_empty()).unwrap_or(choice),
            );
            std::iter::zip(&clause[0].items, &choice.items).for_each(|(word, new)| pattern.replace(&word.atom, new));
            pattern
        };
        let choices = || clause[1..].iter().take_while(|item| !item.atom.starts_with(':'));
        patterns = patterns.iter().flat_map(|pattern| choices().map(|choice| fill(pattern, choice))).collect();
    }
    patterns
}

fn stem(pattern: &Sexp) -> &str {
    pattern.head().split('.').next().unwrap_or("")
}

fn is_buildable(pattern: &Sexp) -> bool {
    let is_known = |word: &str| {
        let mut words = BINARY.into_iter().chain(EXTREMES).chain(COMPARISONS).chain(OTHERS.split_whitespace());
        word.starts_with('?') || words.any(|known| known == word)
    };
    pattern.parts().iter().all(|part| part.items.is_empty() || is_known(stem(part)))
}

/// What the variables of one instance stand for.
#[derive(Default)]
struct Bindings<'p> {
    operands: Vec<(&'p str, Ty, String)>,
    words: Vec<(&'p str, &'static str)>,
    /// The last constant, for guards that want the next to be related.
    number: Option<i128>,
    /// The narrow and the wide side of the last cast, for rules about casts that cancel.
    cast: Option<(u32, u32)>,
}

impl Builder {
    /// An instance of some pattern, of any type.
    pub(super) fn any_term(&mut self) {
        let pattern = self.any_pattern();
        let fallback =
            if matches!(stem(pattern), "select" | "freeze") && self.one_in(4) { Ty::Ptr } else { self.any_int() };
        let ty = self.type_of(pattern).unwrap_or(fallback);
        self.term(pattern, ty, &mut Bindings::default());
    }

    /// An instance of some pattern that has this type.
    pub(super) fn term_of(&mut self, ty: Ty) -> String {
        loop {
            let pattern = self.any_pattern();
            let is_free = matches!(ty, Ty::Int(2..)) && stem(pattern) != "store" || stem(pattern) == "select";
            if self.type_of(pattern).map_or(is_free, |own| own == ty) {
                return self.part(pattern, ty, &mut Bindings::default());
            }
        }
    }

    fn any_pattern(&mut self) -> &'static Sexp {
        let patterns =
            if self.rng.bool() { &PLAIN_PATTERNS } else { &RULE_PATTERNS[self.rng.usize(..RULE_PATTERNS.len())] };
        &patterns[self.rng.usize(..patterns.len())]
    }

    /// The type that a pattern must have, if it has to have one.
    fn type_of(&self, pattern: &Sexp) -> Option<Ty> {
        let among = |skipped: usize| pattern.items.iter().skip(skipped).find_map(|item| self.type_of(item));
        match stem(pattern) {
            "true" | "false" | "i1" | "?cmp" | "fcmp" | "?c" => Some(BOOL),
            "null" | "offset" | "gep" | "inttoptr" => Some(Ty::Ptr),
            "insertvalue" => Some(Ty::Pair(self.bits)),
            "ptrtoint" => Some(Ty::Int(64)),
            "extractvalue" => Some(self.int()),
            "fadd" | "fmul" | "fneg" => Some(Ty::Float),
            "and" | "or" | "xor" | "not" | "as" | "either" => among(1),
            "select" => among(2),
            word => COMPARISONS.contains(&word).then_some(BOOL),
        }
    }

    /// An instance that is to be an operand.
    fn part<'p>(&mut self, pattern: &'p Sexp, ty: Ty, bound: &mut Bindings<'p>) -> String {
        let operand = self.term(pattern, ty, bound);
        // Now and then a part keeps a second user, which must not suffer from what happens to the first.
        if self.one_in(8) { operand } else { self.consume(operand) }
    }

    fn term<'p>(&mut self, pattern: &'p Sexp, ty: Ty, bound: &mut Bindings<'p>) -> String {
        let Some((_, args)) = pattern.items.split_first() else { return self.leaf(pattern, ty, bound, None) };
        let (head, int) = (self.operator(pattern, bound), self.int());
        let word = head.split('.').next().unwrap_or("");
        match (word, args, ty) {
            ("as" | "int" | "i1" | "use", [.., inner], _) => self.term(inner, ty, bound),
            ("either", ..) => {
                let choice = self.rng.usize(..args.len());
                self.term(&args[choice], ty, bound)
            }
            ("select", [condition, a, b], _) => {
                let condition = self.part(condition, BOOL, bound);
                let [a, b] = [a, b].map(|arm| self.part(arm, ty, bound));
                self.emit(ty, word, format!("i1 {condition}, {ty} {a}, {ty} {b}"))
            }
            ("freeze", [x], _) | ("fneg", [x], Ty::Float) => {
                let x = self.part(x, ty, bound);
                self.emit(ty, word, format!("{ty} {x}"))
            }
            ("not" | "neg" | "abs", [x], Ty::Int(bits)) => {
                let (x, poisons) = (self.part(x, ty, bound), self.detail().bool());
                match word {
                    "not" => self.emit(ty, "xor", format!("{ty} {x}, {}", spell(-1, bits))),
                    "neg" => self.emit(ty, "sub", format!("{ty} 0, {x}")),
                    _ => self.emit(ty, "call", format!("{ty} @llvm.abs.{ty}({ty} {x}, i1 {poisons})")),
                }
            }
            ("trunc" | "zext" | "sext" | "bitcast" | "ptrtoint" | "inttoptr", [x], _) => self.cast(head, x, ty, bound),
            ("offset", [base, index], Ty::Ptr) | ("gep", [_, base, index], Ty::Ptr) => {
                let base = self.part(base, ty, bound);
                let index = match index.head() {
                    "0" | "and" => self.part(index, int, bound),
                    _ => pick(&mut self.detail(), &["0", "4", "4", "4", "8", "8", "1", "-4"]).into(),
                };
                let element = if word == "gep" { "i32" } else { "i8" };
                self.emit(ty, &head.replace(word, "getelementptr"), format!("{element}, ptr {base}, {int} {index}"))
            }
            ("extractvalue", [path, pair], _) if ty == int => {
                let (path, of) = (self.path(path, bound), Ty::Pair(self.bits));
                let pair = self.part(pair, of, bound);
                self.emit(ty, word, format!("{of} {pair}, {path}"))
            }
            ("insertvalue", [path, pair, member], Ty::Pair(_)) => {
                let (path, pair, member) =
                    (self.path(path, bound), self.part(pair, ty, bound), self.part(member, int, bound));
                self.emit(ty, word, format!("{ty} {pair}, {int} {member}, {path}"))
            }
            ("load" | "store", [state, address, stored @ ..], Ty::Int(8..)) => {
                self.term(state, ty, bound);
                let address = self.part(address, Ty::Ptr, bound);
                let Some(stored) = stored.first() else { return self.load(ty, &address) };
                let stored = self.part(stored, ty, bound);
                self.store(ty, &stored, &address);
                stored
            }
            (_, [a, b], BOOL) if COMPARISONS.contains(&word) || word == "fcmp" => {
                let usual = if word == "fcmp" { Ty::Float } else { self.any_int() };
                let of = self.type_of(a).or(self.type_of(b)).unwrap_or(usual);
                let ([a, b], real) = ([a, b].map(|side| self.part(side, of, bound)), self.pick(&["oeq", "une", "olt"]));
                let (opcode, predicate) = if word == "fcmp" { (word, real) } else { ("icmp", word) };
                self.emit(ty, opcode, format!("{predicate} {of} {a}, {b}"))
            }
            (_, [a, b], Ty::Int(_)) if EXTREMES.contains(&word) => {
                let [a, b] = [a, b].map(|side| self.part(side, ty, bound));
                self.emit(ty, "call", format!("{ty} @llvm.{word}.{ty}({ty} {a}, {ty} {b})"))
            }
            ("fadd" | "fmul", [a, b], Ty::Float) => self.binary(head, [a, b], ty, bound),
            (_, [a, b], Ty::Int(_)) if BINARY.contains(&word) => self.binary(head, [a, b], ty, bound),
            _ => self.operand(ty),
        }
    }

    /// The operator of a list, or now and then one that only resembles it.
    fn operator<'p>(&mut self, pattern: &'p Sexp, bound: &mut Bindings<'p>) -> &'p str {
        let family: &[&'static str] = match (stem(pattern), pattern.items.len()) {
            (word, _) if word == "?cmp" || COMPARISONS.contains(&word) => &COMPARISONS,
            ("zext" | "sext", _) => &["zext", "sext"],
            (word, 2) if word.starts_with('?') => &["zext", "sext", "trunc"],
            // Divisions come last, and are left to the patterns that name them.
            (word, 3) if word.starts_with('?') || BINARY.contains(&word) => &BINARY[..9],
            _ => return pattern.head(),
        };
        let (other, misses, head) = (self.pick(family), self.one_in(24), pattern.head());
        if head.starts_with('?') {
            bound.words.push((head, other));
        }
        let faithful = bound.words.iter().find(|word| word.0 == head && head != "?cmp").map(|word| word.1);
        if misses || head == "?cmp" { other } else { faithful.unwrap_or(head) }
    }

    fn binary<'p>(&mut self, head: &str, [a, b]: [&'p Sexp; 2], ty: Ty, bound: &mut Bindings<'p>) -> String {
        // The amount goes first, for its constant may stand on the left too.
        let mut b = if b.items.is_empty() { self.leaf(b, ty, bound, Some(head)) } else { self.part(b, ty, bound) };
        let mut a = self.part(a, ty, bound);
        if self.one_in(if matches!(head, "add" | "mul" | "and" | "or" | "xor") { 5 } else { 40 }) {
            std::mem::swap(&mut a, &mut b);
        }
        self.emit(ty, head, format!("{ty} {a}, {b}"))
    }

    fn cast<'p>(&mut self, head: &str, source: &'p Sexp, ty: Ty, bound: &mut Bindings<'p>) -> String {
        let from = match (head.split('.').next().unwrap_or(""), ty) {
            ("ptrtoint", Ty::Int(_)) => Ty::Ptr,
            ("inttoptr", Ty::Ptr) => Ty::Int(64),
            ("bitcast", Ty::Int(32)) => Ty::Float,
            ("bitcast", Ty::Float) => Ty::Int(32),
            ("bitcast", _) => ty,
            ("zext" | "sext", Ty::Int(2..)) if self.type_of(source) == Some(BOOL) => BOOL,
            (word @ ("trunc" | "zext" | "sext"), Ty::Int(bits)) => {
                let fits = |&other: &u32| if word == "trunc" { other > bits } else { other < bits };
                let widths: Vec<u32> = WIDTHS.into_iter().filter(fits).collect();
                if widths.is_empty() {
                    return self.operand(ty);
                }
                let usual = bound.cast.and_then(|(narrow, wide)| [narrow, wide].into_iter().find(fits));
                let other = usual.filter(|_| !self.one_in(4)).unwrap_or(self.pick(&widths));
                bound.cast = Some((bits.min(other), bits.max(other)));
                Ty::Int(other)
            }
            _ => return self.operand(ty),
        };
        let source = self.part(source, from, bound);
        self.emit(ty, head, format!("{from} {source} to {ty}"))
    }

    fn path<'p>(&mut self, name: &'p Sexp, bound: &mut Bindings<'p>) -> &'static str {
        let fresh = self.pick(&["0", "1"]);
        bound.words.push((&name.atom, fresh));
        bound.words.iter().find(|word| word.0 == name.atom).map_or(fresh, |word| word.1)
    }

    /// `under` is the operator whose second operand this is.
    fn leaf<'p>(&mut self, leaf: &'p Sexp, ty: Ty, bound: &mut Bindings<'p>, under: Option<&str>) -> String {
        let (name, misses) = (leaf.atom.as_str(), self.one_in(24));
        let known = bound.operands.iter().find(|it| (it.0, it.1) == (name, ty) && name != "_" && !misses);
        let is_amount = under.is_some_and(|head| head.contains("sh"));
        let operand = match (name, ty, name.parse::<i128>()) {
            _ if known.is_some() => return known.map(|it| it.2.clone()).unwrap_or_default(),
            ("undef" | "poison", ..) | ("true" | "false", BOOL, _) | ("null", Ty::Ptr, _) => name.into(),
            (_, Ty::Int(bits), Ok(number)) => spell(number + i128::from(misses), bits),
            (_, Ty::Int(bits), _) if name.starts_with('#') || is_amount && !self.one_in(4) => {
                let (own, last) = (self.number(bits), bound.number.unwrap_or(1));
                let mut number = self.pick(&[own, own, own, own, last.wrapping_add(1), last.wrapping_sub(1), !last]);
                if is_amount && !self.one_in(16) {
                    number = number.rem_euclid(bits.into());
                }
                bound.number = Some(number);
                spell(number, bits)
            }
            (_, Ty::Int(2..), _) if self.one_in(8) => {
                let pattern = &BOUNDED_PATTERNS[self.rng.usize(..BOUNDED_PATTERNS.len())];
                self.part(pattern, ty, &mut Bindings::default())
            }
            _ => self.operand(ty),
        };
        bound.operands.push((name, ty, operand.clone()));
        operand
    }
}
