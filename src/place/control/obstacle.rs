//! Why a block cannot be copied, for a watcher.

use crate::explain::Names;
use crate::ir::Edge;
use crate::place::Scene;

impl Scene<'_, '_> {
    pub(in crate::place) fn obstacle_to_copy(&self, names: &mut Names, edge: Edge) -> Option<String> {
        let (func, block) = (self.func(), self.func()[edge].to);
        let why = match self.short_body(block) {
            _ if self.cfg.is_header(block) => {
                "is the header of a loop, which a copy could give a second entry".to_owned()
            }
            _ if func.pad(block).is_some() && func[block].preds.len() > 1 => "is an exception pad".to_owned(),
            None => "has too many instructions".to_owned(),
            Some(mut body) => {
                format!("holds {}", names.definition(func, body.find(|&it| !self.may_copy(it))?, &|_| false))
            }
        };
        Some(format!("{} cannot be copied: it {why}", names.block(func, block)))
    }
}
