//! Where a search has been, so that the next one on its grid need clean only that.

use super::map::Node;
use super::queue::Queue;

/// Beyond this share of the cells, starting afresh is quicker.
const CELLS_PER_VISIT: usize = 8;

pub(super) struct Visits {
    /// `None` once there were too many.
    nodes: Option<Vec<Node>>,
    most: usize,
}

impl Visits {
    /// Nothing is noted unless a search will follow.
    pub fn new(cells: usize, has_followers: bool) -> Self {
        Self { nodes: has_followers.then(Vec::new), most: cells / CELLS_PER_VISIT }
    }

    #[inline]
    pub fn note(&mut self, batch: &[Node]) {
        self.nodes.take_if(|nodes| nodes.len() + batch.len() > self.most);
        if let Some(nodes) = &mut self.nodes {
            nodes.extend_from_slice(batch);
        }
    }

    /// Every node that was noted or is still queued, unless they are too many.
    pub fn with_queued(mut self, queue: &mut impl Queue) -> Option<Vec<Node>> {
        let mut batch = Vec::new();
        while self.nodes.is_some() && queue.pop_cheapest(&mut batch).is_some() {
            self.note(&batch);
        }
        self.nodes
    }
}
