//! Which elements a document has where, and which of them are its records.

use std::collections::HashMap;

use rowplay_model::{Diagnostic, names};

use super::tokens::{self, Token};
use crate::{Result, columns, json};

/// The index of the document itself, whose child is the root.
pub const DOCUMENT: usize = 0;

pub struct Outline(pub Vec<Element>);

/// All the elements that have one path.
#[derive(Default)]
pub struct Element {
    pub name: String,
    pub parent: usize,
    pub children: HashMap<String, usize>,
    /// Whether any parent has two.
    pub repeats: bool,
    /// How many there are, with all that is in them.
    weight: usize,
    /// How many there are; and how many of the parent there were at the last.
    count: usize,
    last_parent: Option<usize>,
    /// The element that started next after the last of these, as it nearly always does.
    next: usize,
}

impl Element {
    /// Its name among the fields of a record.
    pub fn field(&self) -> &str {
        self.name.strip_prefix('@').unwrap_or(&self.name)
    }
}

impl Outline {
    pub fn of(xml: &str) -> Result<Outline> {
        let (mut outline, mut at, mut last) =
            (Outline(vec![Element::default()]), DOCUMENT, DOCUMENT);
        tokens::for_each(xml, |token| {
            match token {
                Token::Open(name) => {
                    last = outline.count(at, name, last)?;
                    at = last;
                }
                Token::Leaf(name, _) => last = outline.count(at, name, last)?,
                Token::Close => at = outline.0[at].parent,
                Token::Text(_) => {}
            }
            Ok(())
        })?;
        let Outline(mut all) = outline;
        for at in (1..all.len()).rev() {
            all[at].weight += all[at].count;
            let Element { parent, weight, .. } = all[at];
            all[parent].weight += weight;
        }
        match all.len() {
            1 => Err("the XML has no elements".into()),
            _ => Ok(Outline(all)),
        }
    }

    /// The element of this name in `parent`. `last` is the one that started before it.
    #[inline]
    pub fn child(&self, parent: usize, name: &str, last: usize) -> Option<usize> {
        let likely = self.0[last].next;
        match &self.0[likely] {
            it if likely != DOCUMENT && it.parent == parent && it.name == name => Some(likely),
            _ => self.0[parent].children.get(name).copied(),
        }
    }

    /// As [`Outline::child`], but counts one more of it, and adds it if it is new.
    #[inline]
    fn count(&mut self, parent: usize, name: &str, last: usize) -> Result<usize> {
        let child = self.child(parent, name, last).unwrap_or(self.0.len());
        let all = &mut self.0;
        if child == all.len() {
            // Many are no columns.
            columns::allow(0, child / 4)?;
            all[parent].children.insert(name.into(), child);
            all.push(Element {
                name: name.into(),
                parent,
                ..Element::default()
            });
        }
        all[last].next = child;
        let parents = Some(all[parent].count);
        let element = &mut all[child];
        element.repeats |= element.last_parent == parents;
        (element.last_parent, element.count) = (parents, element.count + 1);
        Ok(child)
    }

    /// From the root down to this one.
    pub fn lineage(&self, at: usize) -> Vec<usize> {
        let upwards = std::iter::successors(Some(at), |at| Some(self.0[*at].parent));
        let mut all = Vec::from_iter(upwards.take_while(|at| *at != DOCUMENT));
        all.reverse();
        all
    }

    /// Such as `/people/person`.
    pub fn path(&self, at: usize) -> String {
        self.lineage(at)
            .into_iter()
            .flat_map(|at| ["/", &self.0[at].name])
            .collect()
    }

    fn is_attribute(&self, at: usize) -> bool {
        self.0[at].name.starts_with('@')
    }

    fn elements_in(&self, at: usize) -> Vec<usize> {
        let mut children = Vec::from_iter(
            self.0[at]
                .children
                .values()
                .copied()
                .filter(|it| !self.is_attribute(*it)),
        );
        children.sort_unstable();
        children
    }

    /// The element at a path, which need not start at the root.
    pub fn find(&self, path: &str) -> Result<usize> {
        let plain = |path: &str| {
            path.trim()
                .trim_matches(['/', '.'])
                .replace('.', "/")
                .to_lowercase()
        };
        let steps = Vec::from_iter(
            plain(path)
                .split('/')
                .map(|it| it.rsplit(':').next().unwrap_or(it).to_owned()),
        );
        let wanted = format!("/{}", steps.join("/"));
        let is_it = |at: &usize| format!("/{}", plain(&self.path(*at))).ends_with(&wanted);
        let matches = (1..self.0.len()).filter(|at| wanted == "/" || is_it(at));
        matches
            .min_by_key(|at| (self.lineage(*at).len(), usize::MAX - self.0[*at].weight))
            .ok_or_else(|| {
                let known = (1..self.0.len()).filter(|at| self.0[*at].repeats).take(20);
                json::unknown_path(
                    path,
                    Vec::from_iter(known.map(|at| self.path(at)))
                        .iter()
                        .map(String::as_str),
                )
            })
    }

    /// The elements that have fields and repeat, within none that repeats.
    fn lists(&self) -> impl Iterator<Item = usize> {
        let is_outermost =
            |at: &usize| self.lineage(*at).into_iter().find(|it| self.0[*it].repeats) == Some(*at);
        (1..self.0.len())
            .filter(|at| !self.0[*at].children.is_empty())
            .filter(is_outermost)
    }

    /// Whether its name is part of its parent's. A list may have one item, as `orders` or `ROWSET` may.
    fn is_item(&self, at: usize) -> bool {
        let [own, parent] = [at, self.0[at].parent].map(|it| self.0[it].name.to_lowercase());
        parent.contains(&own) && parent != own
    }

    /// The outermost record that these elements are in, whose fields their rows have too.
    pub fn record_around(&self, at: usize) -> usize {
        let is_record =
            |it: &usize| self.0[*it].repeats || self.is_item(*it) && self.0[*it].children.len() > 1;
        self.lineage(at).into_iter().find(is_record).unwrap_or(at)
    }

    /// The element that most likely is a row.
    pub fn records(&self) -> usize {
        let mut at = 1;
        while !self.0[at].repeats
            && let [only] = self.elements_in(at)[..]
        {
            let (wrapper, inner) = (&self.0[at], &self.0[only]);
            let is_list = self.elements_in(only).len() == 1;
            if inner.repeats || self.is_item(only) && !is_list && !inner.children.is_empty() {
                return only;
            } else if inner.children.is_empty() || wrapper.children.len() > 1 {
                break;
            }
            at = only;
        }
        self.lists()
            .min_by_key(|it| usize::MAX - self.0[*it].weight)
            .unwrap_or(at)
    }

    /// Names what is left out by reading only these.
    pub fn advice(&self, records: usize) -> Option<Diagnostic> {
        let lineage = self.lineage(self.record_around(records));
        let is_beside = |at: &usize| {
            let has_parent = |it: &usize| self.0[*it].parent == self.0[*at].parent;
            lineage.iter().any(has_parent) && !lineage.contains(at)
        };
        let unread = (1..self.0.len())
            .filter(is_beside)
            .filter(|at| self.0[*at].name != "@version")
            .map(|at| names::shortened(&self.0[at].name, 50));
        let lists = Vec::from_iter(self.lists().take(5).map(|at| self.path(at)));
        json::on_unread(
            &self.path(records),
            &Vec::from_iter(unread),
            &lists,
            &self.path(1),
        )
    }
}
