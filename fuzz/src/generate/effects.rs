//! Statements: memory, calls and assumptions, among plain terms.

use super::{BOOL, Builder, Ty, pick};

impl Builder {
    /// Stack slots, most of them initialized.
    pub(super) fn locals(&mut self) {
        while self.has_memory && self.one_in(3) {
            let slot = self.assign(Ty::Ptr, "alloca [16 x i32], align 8".into());
            if !self.one_in(6) {
                self.push(format!("call void @llvm.memset.p0.i64(ptr {slot}, i8 1, i64 64, i1 false)"));
            }
        }
    }

    pub(super) fn statement(&mut self) {
        match self.rng.u8(..if self.has_memory { 24 } else { 12 }) {
            0..8 => self.any_term(),
            8..10 => self.repeat(),
            10 if self.one_in(4) => {
                let condition = self.condition();
                self.push(format!("call void @llvm.assume(i1 {condition})"));
            }
            10..12 => _ = self.call("call"),
            _ => self.access(),
        }
    }

    pub(super) fn access(&mut self) {
        let (ty, address) = (self.stored_type(), self.operand(Ty::Ptr));
        match self.rng.u8(..24) {
            0..8 => _ = self.load(ty, &address),
            8..18 => {
                let value = self.operand(ty);
                self.store(ty, &value, &address);
            }
            // Pointers are kept apart from numbers, so that no result depends on an address.
            18 => self.store(Ty::Ptr, &address, "@slot"),
            19 => _ = self.load(Ty::Ptr, "@slot"),
            20 => _ = self.load(ty, "@fixed"),
            21 => {
                let (other, length) = (self.operand(Ty::Ptr), self.pick(&[0, 2, 4, 8]));
                let set = format!("call void @llvm.memset.p0.i64(ptr {address}, i8 3, i64 {length}, i1 false)");
                let copy =
                    format!("call void @llvm.memmove.p0.p0.i64(ptr {address}, ptr {other}, i64 {length}, i1 false)");
                let line = self.pick(&[set, copy]);
                self.push(line);
            }
            _ => {
                let callee = self.pick(&["fill", "scan", "see.ptr"]);
                self.push(format!("call void @{callee}(ptr {address})"));
            }
        }
    }

    fn stored_type(&mut self) -> Ty {
        let other = self.pick(&[8, 16, 32, 64]);
        Ty::Int(if self.one_in(6) { other } else { self.bits })
    }

    pub(super) fn load(&mut self, ty: Ty, address: &str) -> String {
        let (manner, notes) = self.manner(ty);
        let promise = match (self.detail().u8(..12), ty) {
            (0, _) => ", !noundef !0",
            (1..4, Ty::Ptr) => ", !nonnull !0",
            (1..3, Ty::Int(8)) => ", !range !1",
            (1..3, Ty::Int(32)) => ", !range !2",
            (3, Ty::Int(32)) => ", !range !2, !noundef !0",
            _ => "",
        };
        self.assign(ty, format!("load {manner}{ty}, ptr {address}{notes}{promise}"))
    }

    pub(super) fn store(&mut self, ty: Ty, value: &str, address: &str) {
        let (manner, notes) = self.manner(ty);
        self.push(format!("store {manner}{ty} {value}, ptr {address}{notes}"));
    }

    /// What stands before the type of an access, and after its address.
    fn manner(&mut self, ty: Ty) -> (&'static str, String) {
        let dice = &mut self.detail();
        let align = if ty == Ty::Int(8) { 1 } else { pick(dice, &[1, 1, 2, 4]) };
        let tag = pick(dice, &["", "", "", "", "", "", ", !tbaa !4", ", !tbaa !6"]);
        (if dice.u8(..40) == 0 { "volatile " } else { "" }, format!(", align {align}{tag}"))
    }

    /// A `call`, or the start of an `invoke`, which the caller has to place. Every such callee maps `i32` to `i32`.
    pub(super) fn call(&mut self, keyword: &str) -> String {
        let all = ["risky", "risky", "other", "calm", "picky", "hidden", "reads", "ponders", "pure", "total"];
        let callee = self.pick(&all[..if keyword == "call" { all.len() } else { 4 }]);
        let argument = self.operand(self.int());
        let argument = self.resize(&argument, self.bits, 32);
        let dice = &mut self.detail();
        let result = pick(dice, &["", "", "", "", "", "", "noundef ", "range(i32 0, 8) "]);
        let text = format!("{keyword} {result}i32 @{callee}(i32 {}{argument})", pick(dice, &["", "", "", "noundef "]));
        if keyword == "call" { self.assign(Ty::Int(32), text) } else { text }
    }

    /// Shows the latest values that nothing uses to the world, so that they stay.
    pub(super) fn observe(&mut self, most: usize) {
        let scope = self.blocks[self.at].scope.iter().copied().rev();
        let is_idle = |&value: &usize| !self.values[value].is_used && value > 4;
        for value in scope.filter(is_idle).take(most).collect::<Vec<_>>() {
            let (mut ty, mut name) = (self.values[value].ty, self.take(value));
            if let Ty::Pair(bits) = ty {
                let member = self.pick(&[0, 1]);
                let extracted = self.emit(Ty::Int(bits), "extractvalue", format!("{ty} {name}, {member}"));
                (ty, name) = (Ty::Int(bits), self.consume(extracted));
            }
            self.push(format!("call void @see.{ty}({ty} {name})"));
        }
    }

    /// The value that a branch or a switch is about: mostly the same one, or the latest phi.
    pub(super) fn subject(&mut self) -> (Ty, String) {
        let phi = self.blocks[self.at].phis.last().and_then(|phi| phi[2..].split(' ').next()?.parse::<usize>().ok());
        let (phi, ty) = (phi.filter(|&phi| matches!(self.values[phi].ty, Ty::Int(_) | Ty::Ptr)), self.any_int());
        match (self.rng.u8(..8), phi) {
            (0..5, Some(phi)) => (self.values[phi].ty, self.take(phi)),
            (0..6, _) => (self.int(), self.take(0)),
            (6, _) => (ty, self.operand(ty)),
            _ => (ty, self.term_of(ty)),
        }
    }

    pub(super) fn condition(&mut self) -> String {
        let (ty, subject) = match self.rng.u8(..8) {
            0 | 1 => return self.operand(BOOL),
            2 => return self.term_of(BOOL),
            _ => self.subject(),
        };
        let other = self.pick(&super::terms::COMPARISONS);
        let predicate = self.pick(&["eq", "ne", other]);
        let bound = match (self.one_in(5), ty) {
            (false, BOOL) => return subject,
            (false, Ty::Ptr) => "null".into(),
            (false, _) => self.constant(ty),
            (true, _) => self.operand(ty),
        };
        let test = self.emit(BOOL, "icmp", format!("{predicate} {ty} {subject}, {bound}"));
        self.consume(test)
    }
}
