//! Clears away what changes have left behind.

use cranelift_entity::SecondaryMap;

use crate::draft::{Draft, Stale};
use crate::ir::{Block, Cfg, Opcode, Type, Value, ValueData};

impl Draft<'_> {
    /// Analyses the CFG that has come of `old`, and clears up after the changes.
    pub fn sweep(&mut self, old: &Cfg, redefinitions: &[(Value, Value)]) -> Cfg {
        self.place_new_blocks();
        let cfg = Cfg::new(&self.func);
        self.clear_up(&cfg, redefinitions);
        // Few rules may touch the header of a loop.
        for &block in cfg.rpo().iter().filter(|&&block| old.is_header(block) && !cfg.is_header(block)) {
            self.touch(block, Stale::all());
        }
        cfg
    }

    /// Drops unreachable blocks and unneeded instructions, and gives each use of a value that now
    /// has copies the right one.
    pub fn clear_up(&mut self, cfg: &Cfg, redefinitions: &[(Value, Value)]) {
        let func = &mut self.func;
        let mut layout = std::mem::take(&mut func.layout);
        for &block in layout.iter().filter(|&&block| !cfg.is_reachable(block)) {
            self.cut_off(block);
        }
        let func = &mut self.func;
        layout.retain(|&block| cfg.is_reachable(block) || func[block].address_taken);
        // A block whose address is taken has to exist, even if nothing jumps to it.
        for &block in layout.iter().filter(|&&block| !cfg.is_reachable(block)) {
            let stub = func.values.push(ValueData { block, ..ValueData::new(Opcode::Unreachable, Type::void(), &[]) });
            (func[block].insts, func[block].weights) = (vec![stub], Vec::new());
        }
        func.layout = layout;
        let mut changed = super::repair::repair(func, cfg, redefinitions);
        func.drop_unneeded(cfg, |inst, _| changed.push(inst));
        self.touch_all(changed, Stale::all());
        for &block in cfg.rpo() {
            self.join_equal_edges(block);
        }
    }

    pub(super) fn place_new_blocks(&mut self) {
        if self.unplaced.is_empty() {
            return;
        }
        let mut followers = SecondaryMap::<Block, Vec<Block>>::new();
        self.unplaced.drain(..).for_each(|(after, block)| followers[after].push(block));
        let mut pending: Vec<Block> = self.func.layout.drain(..).rev().collect();
        while let Some(block) = pending.pop() {
            self.func.layout.push(block);
            pending.extend(followers[block].iter().rev());
        }
    }
}
