//! Single instructions and constants, for those who show a function in their own way.

use super::function::Printer;
use super::names::{Name, Names, spelling};
use crate::ir::{Function, Value};

/// The text of each instruction of a function, in order. Values and blocks go by the names that they have, even
/// where those are numbers.
pub(crate) fn instruction_texts(func: &Function) -> Vec<String> {
    let mut names = Names::default();
    let given = |name: Option<_>| name.map_or(Name::None, |name| Name::Text(spelling(name)));
    func.values.iter().for_each(|(value, data)| names.values[value] = given(data.name));
    func.blocks.iter().for_each(|(block, data)| names.blocks[block] = given(data.name));
    let mut tables = super::table_names(func.name.as_str().as_bytes(), |_| false);
    let mut printer = Printer::new(func, names, &mut tables);
    let text = |inst: Value| {
        printer.instruction(inst, func[inst].block);
        std::mem::take(&mut printer.text).split_off(1)
    };
    func.instructions().map(text).collect()
}

/// The text of a constant that is no table.
pub(crate) fn constant_text(func: &Function, constant: Value) -> String {
    let mut tables = std::iter::empty();
    let mut printer = Printer::blank(func, Names::default(), &mut tables);
    printer.value(constant);
    printer.text
}
