//! What to tell the author of a term that makes no sense.

use std::ops::Range;

use super::rule::{Kind, Rule, Shape, Sort, Term};
use super::sexp::{Complaint, Sexp};
use super::sorts::Sorts;
use super::vocabulary::{self, FLAGS, Form};
use crate::ir::{Flags, Traits};

pub const FEWER_VARIABLES: &str = "write `_` for what the rule does not use, and `...` for what repeats";

/// A new instruction needs a type that the pattern has met.
pub fn check_types_are_bound(rule: &Rule, term: &Term) -> Result<(), Complaint> {
    let is_cast = matches!(term.kind, Kind::Op(op, _) if op.code.is(Traits::CAST)) || term.form() == Some(Form::Resize);
    if is_cast && matches!(term.sort, Sort::Value(..)) && !rule.lhs.contains(&|other| other.sort == term.sort) {
        let help = "write `(like ?x …)` for the type of ?x, or `(i64 …)`";
        return Err(Complaint::new(&term.span, "nothing says which type this converts to", help));
    }
    if term.constant {
        return Ok(());
    }
    term.args.iter().try_for_each(|arg| check_types_are_bound(rule, arg))
}

pub fn unknown_operator(name: &str, head: &Sexp, source: &Sexp) -> Complaint {
    let complain = |help: &str| Complaint::new(&head.span, format!("unknown operator `{name}`"), help);
    match name {
        "icmp" => complain("a comparison goes by its predicate, as in `(slt ?x ?y)`"),
        "getelementptr" => complain("write `gep`, or `offset` for a constant distance"),
        _ if name.starts_with('$') => complain(&format!("give it choices with `:for {name} …`")),
        _ if name.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) => {
            complain("a number is a decimal integer that fits in 128 bits with its sign")
        }
        _ if source.is_list() => {
            complain("the README.md of the rules lists every word; `?op` matches an operation that has none")
                .suggest(name, vocabulary::words())
        }
        _ => complain(&format!("write `?{}` for a variable", name.trim_start_matches('%')))
            .suggest(name, ["true", "false", "null", "undef", "poison", "sign-bit", "register-width"]),
    }
}

pub fn unbound_variable(source: &Sexp, bound: Vec<&str>) -> Complaint {
    let name = source.atom;
    let mut help = format!("match it in the pattern, or bind it with `:if (let {name} …)`");
    if !bound.is_empty() {
        help += &format!("; the rule has {}", bound.join(", "));
    }
    // Any two short names are near each other, so one of those has to differ in its sigil alone.
    let is_related = |other: &&str| name.len() > 2 || other[1..] == name[1..] || bound.len() == 1;
    Complaint::new(&source.span, format!("unbound variable `{name}`"), help)
        .suggest(name, bound.iter().copied().filter(is_related))
}

pub fn mismatch(span: &Range<usize>, [expected, found]: [Sort; 2]) -> Complaint {
    use Shape::*;
    let help = match (expected, found) {
        (Sort::Fixed(ty), Sort::Fixed(_)) if ty.bits() == Some(1) => "compare it, as in `(ne ?x 0)`",
        (Sort::Fixed(_), Sort::Fixed(_)) => "convert it with `zext`, `sext` or `trunc`",
        (Sort::Value(_, Pointer), Sort::Fixed(_) | Sort::Value(..)) => "write `null`, or convert it with `inttoptr`",
        (Sort::Fixed(_) | Sort::Value(_, Integer), Sort::Value(_, Pointer)) => "convert it with `ptrtoint`",
        (Sort::Exit, Sort::Edge) => "`(jump ?e)` is an exit that takes the edge ?e",
        (Sort::Edge, Sort::Exit) => "`(via ?e EXIT)` and `(block EXIT)` are edges that lead to an exit",
        (Sort::Exit, _) => "write a `jump`, `br`, `switch`, `ret` or `unreachable`",
        (Sort::Edge, _) => "use a variable that the pattern matches as an edge, as in `(jump ?e)`",
        (Sort::State, _) => "the state is the first operand of a load or an effect, as in `(load _ ?p)`",
        (Sort::Block, _) | (_, Sort::Block) => "a block is the first operand of a phi, as in `(phi ?B ?x...)`",
        (Sort::Operator, _) | (_, Sort::Operator) => "an operator's variable starts a list, as in `(?op ?x ?y)`",
        (Sort::Detail, _) | (_, Sort::Detail) => "that is the first operand of `gep`, `extractvalue` and `insertvalue`",
        _ => "a variable is of one kind throughout its rule, and a result is of the kind of its pattern",
    };
    Complaint::new(span, format!("type mismatch: expected {}, found {}", describe(expected), describe(found)), help)
}

/// `fixed` and `repeated` are the letters of a signature.
pub fn wrong_count(name: &str, fixed: &str, repeated: &str, source: &Sexp) -> Complaint {
    let operand = |letter: u8| {
        let mut sorts = Sorts::default();
        let unknown = sorts.letter(letter);
        match sorts.resolve(unknown, 0) {
            Sort::Fixed(_) => "CONDITION".to_owned(),
            Sort::Value(_, Shape::Scalar) => "VALUE".to_owned(),
            sort => describe(sort).rsplit(' ').next().unwrap_or_default().to_uppercase(),
        }
    };
    let mut parts: Vec<String> = [name.to_owned()].into_iter().chain(fixed.bytes().map(operand)).collect();
    parts.extend(match *repeated.as_bytes() {
        [letter] => Some(operand(letter) + "…"),
        [_, letter] => Some(format!("(case KEY {})…", operand(letter))),
        _ => None,
    });
    let more = if repeated.is_empty() { "" } else { ", then any number more" };
    let message = format!("`{name}` takes {} operand{}{more}", fixed.len(), if fixed.len() == 1 { "" } else { "s" });
    Complaint::new(&source.span, message, format!("write `({})`", parts.join(" ")))
}

pub fn misused_shorthand(name: &str, source: &Sexp) -> Complaint {
    let usage = match name {
        "true" | "false" => name.to_owned(),
        "like" => "(like ?y ?x)".to_owned(),
        "case" => "(switch ?x ?d (case #k ?e)...)".to_owned(),
        "inverse" => "((inverse ?cmp) ?x ?y)".to_owned(),
        _ => format!("({name} ?x)"),
    };
    Complaint::new(&source.span, format!("`{name}` cannot be used like this"), format!("write `{usage}`"))
}

pub fn flags_in(allowed: Flags) -> String {
    let names: Vec<&str> = FLAGS.iter().filter(|flag| allowed.contains(flag.1)).map(|flag| flag.0).collect();
    if names.is_empty() { "leave the flag out".to_owned() } else { format!("choose from {}", names.join(", ")) }
}

fn describe(sort: Sort) -> String {
    match sort {
        Sort::Fixed(ty) => return format!("an {ty}"),
        Sort::Value(_, Shape::Any) | Sort::Any => "a value",
        Sort::Value(_, Shape::Scalar) => "an integer or a pointer",
        Sort::Value(_, Shape::Integer) => "an integer",
        Sort::Value(_, Shape::Pointer) => "a pointer",
        Sort::State => "a state",
        Sort::Edge => "an edge",
        Sort::Exit => "an exit",
        Sort::Block => "a block",
        Sort::Operator => "an operator",
        Sort::Detail => "an element type or a member path",
    }
    .to_owned()
}
