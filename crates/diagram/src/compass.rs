//! Finding one's way about the canvas without a pointer.

use rowplay_model::{OutputRef, names};

use crate::{Node, Point, Scene, Wire};
use rowplay_model::sort;

impl Scene {
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| names::same(&node.name, name))
    }

    /// The step that an arrow key leads to: along a wire for left and right, so that a wrapped
    /// line is followed, and else the nearest that lies that way.
    pub fn neighbour(&self, from: &Node, direction: Point) -> Option<&Node> {
        let offset = |node: &Node| node.rect.centre() - from.rect.centre();
        let along = |node: &Node| offset(node).x * direction.x + offset(node).y * direction.y;
        let aside = |node: &Node| offset(node).x * direction.y + offset(node).y * direction.x;
        let cost = |node: &Node| along(node).abs() + 2.0 * aside(node).abs();
        let nearest = |a: &&Node, b: &&Node| cost(a).total_cmp(&cost(b));
        let wired = self.wires.iter().filter_map(|wire| {
            let (here, there) = match direction.x {
                1.0 => (wire.source_step(), &*wire.step),
                -1.0 => (&*wire.step, wire.source_step()),
                _ => return None,
            };
            names::same(here, &from.name).then(|| self.node(there))?
        });
        let ahead = self.nodes.iter().filter(|node| along(node) > 0.0);
        wired.min_by(nearest).or_else(|| ahead.min_by(nearest))
    }

    /// The wires into a step, then those out of it.
    pub fn wires_of<'a>(&'a self, step: &str) -> Vec<&'a Wire> {
        let into = self.wires.iter().filter(|w| names::same(&w.step, step));
        let out = self
            .wires
            .iter()
            .filter(|w| names::same(w.source_step(), step));
        into.chain(out).collect()
    }

    /// Every step and input that `source` could be connected to: free inputs first, then those
    /// further on, each by nearness.
    pub fn sockets(&self, source: &str) -> Vec<(&Node, usize)> {
        let Some(from) = self.node(OutputRef::parse(source).step) else {
            return Vec::new();
        };
        let mut sockets = Vec::new();
        for node in self.nodes.iter().filter(|node| node.name != from.name) {
            match node.inputs.len() {
                1 => sockets.push((node, node.free_input)),
                count => sockets.extend((0..count).map(|input| (node, input))),
            }
        }
        sort::by_key(&mut sockets, |(node, input)| {
            let is_taken = node.inputs.get(*input).is_some_and(|port| port.is_wired);
            let distance = (node.rect.centre() - from.rect.centre()).length();
            let is_behind = node.rect.min.x < from.rect.min.x;
            (is_taken, is_behind, distance as u64)
        });
        sockets
    }
}
