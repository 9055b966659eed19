//! Operands, constants and tables.

use std::fmt::Write;

use super::function::Printer;
use super::names::{Name, spelling};
use crate::ir::{Block, FloatKind, Opcode, Type, TypeKind, Value, signed};

/// Appends a number in decimal.
#[inline]
pub(in crate::llvm) fn push_number(text: &mut String, number: u64) {
    text.push_str(itoa::Buffer::new().format(number));
}

/// Appends a `float` or a `double`: in decimal if six places give it exactly, else as the bits of a `double`.
fn push_float(text: &mut String, bits: u64, ty: Type) {
    let narrow = f32::from_bits(bits as u32);
    let value = match ty.kind() {
        // A cast could change the payload.
        TypeKind::Float(FloatKind::Float) if narrow.is_nan() => {
            f64::from_bits(bits >> 31 << 63 | 0x7 << 60 | (bits & 0x7fff_ffff) << 29)
        }
        TypeKind::Float(FloatKind::Float) => narrow.into(),
        _ => f64::from_bits(bits),
    };
    let decimal = format!("{value:.6e}");
    let _ = match decimal.split_once('e').filter(|_| decimal.parse() == Ok(value)) {
        Some((digits, exponent)) => write!(text, "{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None => write!(text, "0x{:016X}", value.to_bits()),
    };
}

impl Printer<'_> {
    #[inline]
    fn local(&mut self, name: Name, fallback: &dyn std::fmt::Display) {
        match name {
            Name::Number(number) => push_number(&mut self.text, number.into()),
            Name::Text(name) => self.text += name,
            Name::None => _ = write!(self.text, "<{fallback}>"),
        }
    }

    /// The name of a block, without a `%`.
    #[inline]
    pub(super) fn block_name(&mut self, block: Block) {
        self.local(self.names.blocks[block], &block);
    }

    #[inline]
    pub(super) fn typed(&mut self, value: Value) {
        self.text += self.func[value].ty.as_str();
        self.text.push(' ');
        self.value(value);
    }

    pub(super) fn value(&mut self, value: Value) {
        let name = self.names.values[value];
        if !matches!(name, Name::None) {
            self.text.push('%');
            return self.local(name, &value);
        }
        let (data, pools) = (&self.func[value], &self.func.pools);
        let detail = data.op.detail as usize;
        match data.op.code {
            Opcode::Int => match (data.ty.bits().unwrap_or(128), pools.numbers[detail]) {
                (1, bit) => self.text += if bit == 0 { "false" } else { "true" },
                (bits @ ..=64, number) => self.text += itoa::Buffer::new().format(signed(number, bits) as i64),
                (bits, number) => self.text += itoa::Buffer::new().format(signed(number, bits)),
            },
            Opcode::Float => push_float(&mut self.text, pools.numbers[detail] as u64, data.ty),
            Opcode::Null | Opcode::Undef | Opcode::Poison => self.text += data.op.code.name(),
            Opcode::Global => self.text += spelling(pools.globals[detail].name),
            Opcode::Literal => self.text += &pools.literals[detail].text,
            Opcode::Table => self.table(detail, data.ty),
            _ => {
                self.text.push('%');
                self.local(name, &value);
            }
        }
    }

    /// The address of a table, which is defined when it is first used.
    fn table(&mut self, index: usize, pointer: Type) {
        let elements = &self.func.pools.tables[index];
        let element = elements.first().map_or(Type::int(8), |&first| self.func[first].ty);
        let array = format!("[{} x {element}]", elements.len());
        let (space, typed) = match *pointer.kind() {
            TypeKind::Ptr { space, pointee } => (space, pointee.is_some()),
            _ => (0, false),
        };
        let space = if space == 0 { String::new() } else { format!(" addrspace({space})") };
        if !self.table_names.contains_key(&index) {
            let name = self.unused_names.next().unwrap_or_default();
            let function =
                std::mem::replace(&mut self.text, format!("{name} = private unnamed_addr{space} constant {array} ["));
            self.table_names.insert(index, name);
            self.separated(elements, Printer::typed);
            self.text.push(']');
            if let Some(align) = self.func.target.align_of(element) {
                let _ = write!(self.text, ", align {align}");
            }
            self.tables += &(std::mem::replace(&mut self.text, function) + "\n");
        }
        let name = &self.table_names[&index];
        if typed {
            let _ = write!(self.text, "getelementptr inbounds ({array}, {array}{space}* {name}, i32 0, i32 0)");
        } else {
            self.text += name;
        }
    }
}
