//! What an optimization leaves behind for those who ask how it went.

use std::cell::RefCell;

use crate::choose::Album;
use crate::mapping::Lineage;

/// The records to keep while a function is optimized. They have no bearing on the result.
#[derive(Default)]
pub(crate) struct Trail {
    pub lineage: Option<RefCell<Lineage>>,
    pub album: Option<RefCell<Album>>,
}
