//! The tokens of LLVM's text.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

use super::Result;
use crate::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword or a primitive type.
    Word,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    Meta,
    /// `!12`
    Node,
    /// `#12`
    Group,
    /// `#dbg_value`
    Record,
    /// `^12`
    Summary,
    Int,
    Float,
    String,
    Dots,
    Sign(u8),
    /// A stray byte, or the start of a string or comment that never ends.
    Bad,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

const DIGIT: u8 = 1;
const WORD: u8 = 2;
const NAME: u8 = 4;
const SPACE: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128u8 {
        classes[byte as usize] = match byte {
            b'0'..=b'9' => DIGIT | WORD | NAME,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => WORD | NAME,
            b'-' | b'.' | b'$' => NAME,
            b' ' | b'\t' | b'\n' | b'\r' => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// A cursor that stands on one token. Copy it to look further ahead.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    pub text: &'a [u8],
    pub token: Token,
    /// Where the token before this one ended.
    pub previous_end: u32,
}

impl<'a> Lexer<'a> {
    /// Stands on the first token at or after `offset`.
    pub fn new(text: &'a [u8], offset: u32) -> Lexer<'a> {
        let mut lexer = Lexer { text, token: Token { kind: Kind::End, start: offset, end: offset }, previous_end: 0 };
        lexer.advance();
        lexer
    }

    /// The tokens that start in `span`.
    pub fn tokens(text: &'a [u8], span: Range<u32>) -> impl Iterator<Item = Token> {
        let mut lexer = Lexer::new(text, span.start);
        std::iter::from_fn(move || (lexer.token.start < span.end && !lexer.at(Kind::End)).then(|| lexer.bump()))
    }

    #[inline(always)]
    fn byte(&self, offset: usize) -> u8 {
        self.text.get(offset).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn skip(&self, mut offset: usize, class: u8) -> usize {
        while CLASSES[self.byte(offset) as usize] & class != 0 {
            offset += 1;
        }
        offset
    }

    /// The offset of the first byte that is neither white space nor in a comment.
    #[inline(always)]
    fn skip_blanks(&self, offset: usize) -> usize {
        // Most tokens follow one space or none, which takes no branch this way.
        let offset = self.skip(offset + usize::from(self.byte(offset) == b' '), SPACE);
        if matches!(self.byte(offset), b';' | b'/') { self.skip_comments(offset) } else { offset }
    }

    fn skip_comments(&self, mut offset: usize) -> usize {
        loop {
            let rest = &self.text[offset..];
            let length = match rest {
                [b';', ..] => Some(memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
                [b'/', b'*', inside @ ..] => memmem::find(inside, b"*/").map(|length| length + 4),
                _ => None,
            };
            let Some(length) = length else { return offset };
            offset = self.skip(offset + length, SPACE);
        }
    }

    fn advance(&mut self) {
        self.previous_end = self.token.end;
        let start = self.skip_blanks(self.token.end as usize);
        let next = start + 1;
        let (kind, end) = match self.byte(start) {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.label_or(Kind::Word, self.skip(next, WORD)),
            b'%' => self.name(Kind::Local, next),
            b'@' => self.name(Kind::Global, next),
            b'0'..=b'9' | b'-' | b'+' => self.number(start),
            sign @ (b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|' | b':') => {
                (Kind::Sign(sign), next)
            }
            b'!' if self.byte(next).is_ascii_digit() => (Kind::Node, self.skip(next, DIGIT)),
            b'!' => self.metadata_name(next),
            b'#' if self.byte(next).is_ascii_digit() => (Kind::Group, self.skip(next, DIGIT)),
            b'#' => (Kind::Record, self.skip(next, WORD)),
            b'^' => (Kind::Summary, self.skip(next, DIGIT)),
            b'"' => match self.string(Kind::String, start) {
                (Kind::String, end) if self.byte(end) == b':' => (Kind::Label, end + 1),
                string => string,
            },
            b'$' => {
                let (kind, end) = self.name(Kind::Comdat, next);
                self.label_or(kind, end)
            }
            b'.' if self.text[start..].starts_with(b"...") => self.label_or(Kind::Dots, start + 3),
            b'.' => self.label_or(Kind::Bad, next),
            _ if start >= self.text.len() => (Kind::End, start),
            _ => (Kind::Bad, next),
        };
        self.token = Token { kind, start: start as u32, end: end as u32 };
    }

    #[inline(always)]
    fn label_or(&self, kind: Kind, end: usize) -> (Kind, usize) {
        let colon = self.skip(end, NAME);
        if self.byte(colon) == b':' { (Kind::Label, colon + 1) } else { (kind, end) }
    }

    #[inline(always)]
    fn name(&self, kind: Kind, start: usize) -> (Kind, usize) {
        match self.byte(start) {
            b'0'..=b'9' => (kind, self.skip(start, DIGIT)),
            b'"' => self.string(kind, start),
            first if CLASSES[first as usize] & NAME != 0 => (kind, self.skip(start, NAME)),
            _ => (Kind::Bad, start),
        }
    }

    fn metadata_name(&self, start: usize) -> (Kind, usize) {
        let mut end = self.skip(start, NAME);
        while self.byte(end) == b'\\' {
            end = self.skip(end + 1, NAME);
        }
        (if end == start { Kind::Sign(b'!') } else { Kind::Meta }, end)
    }

    fn string(&self, kind: Kind, quote: usize) -> (Kind, usize) {
        memchr(b'"', &self.text[quote + 1..]).map_or((Kind::Bad, quote + 1), |length| (kind, quote + length + 2))
    }

    #[inline(always)]
    fn number(&self, start: usize) -> (Kind, usize) {
        let mut end = self.skip(start + 1, DIGIT);
        let kind = match self.byte(end) {
            _ if !self.text[end - 1].is_ascii_digit() => Kind::Bad,
            b'x' if self.text[start..end] == *b"0" && self.byte(end + 1).is_ascii_alphanumeric() => {
                end = self.skip(end, WORD);
                Kind::Float
            }
            b'.' => {
                end = self.skip(end + 1, DIGIT);
                let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
                if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                    end = self.skip(exponent, DIGIT);
                }
                Kind::Float
            }
            _ => Kind::Int,
        };
        self.label_or(kind, end)
    }

    /// Moves to the next token and returns the one that it leaves.
    #[inline(always)]
    pub fn bump(&mut self) -> Token {
        let token = self.token;
        self.advance();
        token
    }

    /// A cursor on the next token.
    pub fn ahead(&self) -> Lexer<'a> {
        Lexer::new(self.text, self.token.end)
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.skip_blanks(self.token.end as usize))
    }

    #[inline]
    pub fn spelling(&self, token: Token) -> &'a [u8] {
        &self.text[token.span()]
    }

    /// The text from `start` to the end of the last token passed.
    #[inline]
    pub fn since(&self, start: u32) -> &'a [u8] {
        &self.text[start as usize..self.previous_end as usize]
    }

    /// The current keyword; empty on any other token.
    #[inline(always)]
    pub fn word(&self) -> &'a [u8] {
        if self.at(Kind::Word) { self.spelling(self.token) } else { &[] }
    }

    /// Whether no line ends between the last token and this one.
    pub fn on_same_line(&self) -> bool {
        memchr2(b'\n', b'\r', &self.text[self.previous_end as usize..self.token.start as usize]).is_none()
    }

    #[inline]
    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub fn at_sign(&self, sign: u8) -> bool {
        self.at(Kind::Sign(sign))
    }

    #[inline]
    fn advance_if(&mut self, matches: bool) -> bool {
        if matches {
            self.advance();
        }
        matches
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        self.advance_if(self.at(kind))
    }

    #[inline(always)]
    pub fn eat_sign(&mut self, sign: u8) -> bool {
        self.eat(Kind::Sign(sign))
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word.as_bytes())
    }

    /// Passes tokens that are laid out exactly as in `phrase`, which ends with a space.
    #[inline(always)]
    pub fn eat_phrase(&mut self, phrase: &str) -> bool {
        let matches = self.text[self.token.start as usize..].starts_with(phrase.as_bytes());
        if matches {
            self.token.end = self.token.start + phrase.len() as u32 - 1;
        }
        self.advance_if(matches)
    }

    /// Passes a comma unless a metadata attachment follows it.
    #[inline]
    pub fn eat_comma(&mut self) -> bool {
        self.advance_if(self.at_sign(b',') && self.peek() != b'!')
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind, what: &str) -> Result<Token> {
        if self.at(kind) { Ok(self.bump()) } else { Err(self.expected(what)) }
    }

    #[inline(always)]
    pub fn expect_sign(&mut self, sign: u8) -> Result<()> {
        if self.eat_sign(sign) { Ok(()) } else { Err(self.expected_text(sign as char)) }
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_text(word)) }
    }

    /// Reads a whole number that is not negative and fits in `T`.
    #[inline]
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let token = self.expect(Kind::Int, "a number")?;
        decimal(self.spelling(token)).ok_or_else(|| self.error(token, "the number {} is out of range"))
    }

    /// Passes the brackets that open here and all between them, showing each other token to `visit`.
    pub fn brackets(&mut self, mut visit: impl FnMut(&mut Lexer<'a>) -> Result<()>) -> Result<()> {
        let mut closers = smallvec::SmallVec::<[u8; 16]>::new();
        loop {
            match self.token.kind {
                Kind::Sign(b'(') => closers.push(b')'),
                Kind::Sign(open @ (b'[' | b'{' | b'<')) => closers.push(open + 2),
                _ if closers.is_empty() => return Err(self.expected("an opening bracket")),
                Kind::Sign(b')' | b']' | b'}' | b'>' | b'=') | Kind::Bad | Kind::End => {
                    self.expect_sign(closers.pop().unwrap_or_default())?;
                    if closers.is_empty() {
                        return Ok(());
                    }
                    continue;
                }
                _ => visit(self)?,
            }
            self.advance();
        }
    }

    pub fn skip_brackets(&mut self) -> Result<()> {
        self.brackets(|_| Ok(()))
    }

    /// An error at `token`, whose spelling takes the place of `{}` in the message.
    #[cold]
    pub fn error(&self, token: Token, message: &str) -> Diagnostic {
        let spelling = self.spelling(token);
        let shown = String::from_utf8_lossy(&spelling[..spelling.len().min(80)]);
        Diagnostic::new(self.text, token.span(), message.replacen("{}", &format!("`{shown}`"), 1))
    }

    #[cold]
    fn expected_text(&self, text: impl std::fmt::Display) -> Diagnostic {
        self.expected(&format!("`{text}`"))
    }

    /// The error for a token that is not `what` must come here.
    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let token = self.token;
        match (token.kind, &self.text[token.start as usize..]) {
            (Kind::End, _) => {
                let end = self.previous_end as usize;
                Diagnostic::new(self.text, end..end, format!("expected {what}, but the file ends here"))
                    .with_help("the file may be truncated")
            }
            (Kind::Bad, [b'"', ..] | [b'%' | b'@' | b'$', b'"', ..]) => self.error(token, "this string never ends"),
            (Kind::Bad, [b'/', b'*', ..]) => self.error(token, "this comment never ends"),
            (Kind::Bad, rest @ [byte, ..]) if !byte.is_ascii_graphic() => {
                let character = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
                match character.filter(|character| !character.is_control()) {
                    Some(character) => {
                        let message = format!("expected {what}, found `{character}` (U+{:04X})", character as u32);
                        Diagnostic::new(
                            self.text,
                            token.span().start..token.span().start + character.len_utf8(),
                            message,
                        )
                    }
                    None => {
                        self.error(token, &format!("expected {what}, found the byte 0x{byte:02X}, which is not text"))
                    }
                }
            }
            _ => self.error(token, &format!("expected {what}, found {{}}")),
        }
    }
}

/// The value of a string of decimal digits, if it fits in `T`.
#[inline]
pub(super) fn decimal<T: TryFrom<u64>>(digits: &[u8]) -> Option<T> {
    let mut value = 0u64;
    for digit in digits {
        value = value.checked_mul(10)?.checked_add(digit.is_ascii_digit().then(|| u64::from(digit - b'0'))?)?;
    }
    T::try_from(value).ok().filter(|_| !digits.is_empty())
}
