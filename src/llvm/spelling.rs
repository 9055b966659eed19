//! One spelling for each name and for each run of tokens.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use super::lexer::{Kind, Lexer, Token};
use crate::ir::{Hole, Template};

/// What identifies a name however it is quoted or escaped: its bytes, without a sigil. A name made
/// of digits stays in quotes, which tells it from a number.
pub(super) type Key<'a> = Cow<'a, [u8]>;

/// The key of a label or of a token with a sigil.
#[inline]
pub(super) fn key(text: &[u8], token: Token) -> Key<'_> {
    let spelling = &text[token.span()];
    let name = if token.kind == Kind::Label { &spelling[..spelling.len() - 1] } else { &spelling[1..] };
    match name {
        [b'"', inside @ .., b'"'] => match unescape(inside) {
            digits if is_number(&digits) => Cow::Owned([b"\"", &*digits, b"\""].concat()),
            bytes => bytes,
        },
        _ => Cow::Borrowed(name),
    }
}

/// Whether a key or a spelling is that of a numbered value.
#[inline]
pub(super) fn is_number(key: &[u8]) -> bool {
    key.iter().all(u8::is_ascii_digit)
}

/// The bytes that the inside of a string stands for.
pub(super) fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut bytes = Vec::with_capacity(text.len());
    let digit = |byte: u8| (byte as char).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, length) = match *text {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
            [] => return Cow::Owned(bytes),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}

/// How LLVM spells the name with this key, after a sigil.
pub(super) fn spell(sigil: &str, key: &[u8]) -> String {
    let mut text = String::with_capacity(key.len() + 3) + sigil;
    let plain = key.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'));
    let quoted_digits = matches!(key, [b'"', digits @ .., b'"'] if is_number(digits));
    if quoted_digits || is_number(key) || plain && !key[0].is_ascii_digit() {
        text.extend(key.iter().map(|&byte| byte as char));
    } else {
        text.push('"');
        push_escaped(&mut text, key, b"\"\\");
        text.push('"');
    }
    text
}

/// How LLVM spells any string as a name, without a sigil.
pub(crate) fn spell_name(name: &str) -> String {
    let mut quoted = "\"".to_owned();
    push_escaped(&mut quoted, name.as_bytes(), b"\"\\");
    // A key that begins with a digit or a quote may be taken for a number.
    if name.starts_with(|c: char| !c.is_ascii_digit() && c != '"') { spell("", name.as_bytes()) } else { quoted + "\"" }
}

/// Appends bytes, escaping those that are not printable ASCII and those of `also`.
fn push_escaped(text: &mut String, bytes: &[u8], also: &[u8]) {
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && !also.contains(&byte) {
            text.push(byte as char);
        } else {
            let _ = write!(text, "\\{byte:02X}");
        }
    }
}

/// The text with a hole for each of these spans, which ascend and cover whole tokens.
///
/// The result is one line of ASCII without comments, and the same for any layout of the tokens.
pub(super) fn normalize(source: &[u8], span: Range<u32>, holes: &[(Range<u32>, Hole)]) -> Template {
    let mut template = Template { text: String::with_capacity(span.len()), holes: Vec::with_capacity(holes.len()) };
    let mut holes = holes.iter().peekable();
    let mut lexer = Lexer::new(source, span.start);
    let mut previous: (Kind, &[u8]) = (Kind::Sign(b'('), &[]);
    while lexer.token.start < span.end {
        let token = lexer.token;
        let hole = holes.next_if(|(span, _)| span.start == token.start);
        let current = if hole.is_some() { (Kind::Local, &[][..]) } else { (token.kind, lexer.spelling(token)) };
        if space_between(previous, current.0) {
            template.text.push(' ');
        }
        if let Some((span, hole)) = hole {
            template.holes.push((template.text.len() as u32, *hole));
            lexer = Lexer::new(source, span.end);
        } else {
            push_escaped(&mut template.text, current.1, &[]);
            lexer.bump();
        }
        previous = current;
    }
    template
}

/// Like [`normalize`], but keeps the layout of text that is already one clean line, which is faster.
pub(super) fn tidy(source: &[u8], span: Range<u32>, holes: &[(Range<u32>, Hole)]) -> Template {
    let bytes = &source[span.start as usize..span.end as usize];
    let clean =
        bytes.iter().fold(true, |clean, &byte| clean & matches!(byte, b' '..=b'~') & (byte != b';') & (byte != b'/'));
    let Some(line) = str::from_utf8(bytes).ok().filter(|_| clean) else { return normalize(source, span, holes) };
    let mut template = Template { text: String::with_capacity(line.len()), holes: Vec::with_capacity(holes.len()) };
    let mut copied = 0;
    for (place, hole) in holes {
        template.text += &line[copied..(place.start - span.start) as usize];
        template.holes.push((template.text.len() as u32, *hole));
        copied = (place.end - span.start) as usize;
    }
    template.text += &line[copied..];
    template
}

/// Spaces tokens much as LLVM does.
fn space_between((left, spelling): (Kind, &[u8]), right: Kind) -> bool {
    match (left, right) {
        (Kind::Sign(b'(' | b'[' | b'<' | b'='), _) | (Kind::Sign(b'{'), Kind::Sign(b'}')) => false,
        (Kind::Sign(b'!'), Kind::String | Kind::Sign(b'{')) => false,
        (_, Kind::Sign(b')' | b']' | b'>' | b',' | b'*' | b'=')) => false,
        (Kind::Word, Kind::String) => spelling != b"c",
        (Kind::Word, Kind::Sign(b'(')) => match spelling {
            b"target" | b"blockaddress" => false,
            b"inbounds" | b"nuw" | b"nusw" | b"nsw" => true,
            word => starts_type(word) || starts_constant(word),
        },
        (Kind::Local | Kind::Global | Kind::Meta | Kind::Record | Kind::String, Kind::Sign(b'(')) => false,
        _ => true,
    }
}

/// Whether a keyword is, or begins, a type.
#[inline]
pub(super) fn starts_type(word: &[u8]) -> bool {
    matches!(
        word,
        [b'i', b'0'..=b'9', ..]
            | b"ptr"
            | b"void"
            | b"float"
            | b"double"
            | b"half"
            | b"bfloat"
            | b"x86_fp80"
            | b"fp128"
            | b"ppc_fp128"
            | b"label"
            | b"token"
            | b"metadata"
            | b"x86_mmx"
            | b"x86_amx"
            | b"target"
    )
}

/// Whether a keyword is, or begins, a constant.
pub(super) fn starts_constant(word: &[u8]) -> bool {
    const WORDS: &str = "true false null undef poison zeroinitializer none c asm splat blockaddress getelementptr \
        bitcast ptrtoint inttoptr ptrtoaddr addrspacecast dso_local_equivalent no_cfi ptrauth trunc zext sext fptrunc \
        fpext fptoui fptosi uitofp sitofp add sub mul udiv sdiv urem srem shl lshr ashr and or xor fneg fadd fsub fmul \
        fdiv frem icmp fcmp select extractelement insertelement shufflevector extractvalue insertvalue";
    matches!(word, [b'u' | b's', b'0', b'x', ..]) || one_of!(WORDS, word)
}

/// Whether `$word` is among the space-separated `$words`.
macro_rules! one_of {
    ($words:expr, $word:expr) => {{
        static SET: std::sync::LazyLock<$crate::collections::HashSet<&[u8]>> =
            std::sync::LazyLock::new(|| $words.split(' ').map(str::as_bytes).collect());
        SET.contains($word)
    }};
}
pub(super) use one_of;

/// The function and the label of every `blockaddress` in `span`.
pub(super) fn block_addresses(text: &[u8], span: Range<u32>) -> Vec<(Token, Token)> {
    let mut found = Vec::new();
    let mut tokens = Lexer::tokens(text, span);
    while tokens.any(|token| &text[token.span()] == b"blockaddress") {
        if let (Some(function), Some(label)) = (tokens.nth(1), tokens.nth(1))
            && (function.kind, label.kind) == (Kind::Global, Kind::Local)
        {
            found.push((function, label));
        }
    }
    found
}
