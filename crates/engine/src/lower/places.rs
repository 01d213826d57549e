//! Follows each decimal whose places a result rests on back to where it comes from.
//!
//! The sample only suggests a rule for them. It holds on other data too if each operation on the way
//! keeps it, and if the files that are read are held to it.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use rowplay_plan::{
    Aggregator, Expr, Function, Node, Places, Query, Relation, Select, Source, Stage, Statement,
    TableName, WindowFunction,
};
use rowplay_table::{Decimal, Type, Value};

use super::lowering::Lowering;
use crate::lowered::own_places;

/// What gets its values from an earlier statement.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Defined(Rc<str>),
    Table(TableName),
    Variable(String),
}

/// A column, its rule, and the block that rests on that.
type Need = (usize, Places, usize);

struct Follower<'a> {
    lowering: &'a Lowering<'a>,
    needs: HashMap<Holder, HashSet<Need>>,
    /// The block for whose sake values are being followed.
    block: usize,
    failed: HashSet<usize>,
    has_required: bool,
    /// What the expression at hand can read, the innermost last.
    sources: Vec<Source>,
    searched: HashSet<*const Stage>,
    followed: HashSet<(*const Stage, Need)>,
}

impl Lowering<'_> {
    /// Refuses the steps whose rule may not hold, and says whether more is now required of a file.
    pub fn follow_places(&mut self) -> bool {
        let mut follower = Follower {
            lowering: self,
            needs: HashMap::new(),
            block: 0,
            failed: HashSet::new(),
            has_required: false,
            sources: Vec::new(),
            searched: HashSet::new(),
            followed: HashSet::new(),
        };
        for (at, block) in self.script.blocks.iter().enumerate().rev() {
            for statement in block.statements.iter().rev() {
                follower.statement(statement, at);
            }
        }
        let (failed, has_required) = (follower.failed, follower.has_required);
        let blocks = self.script.blocks.iter().enumerate();
        let (blocks, mut seen) = (blocks.filter(|it| failed.contains(&it.0)), HashSet::new());
        let steps = blocks.map(|(_, it)| (it.place.clone(), it.title.clone()));
        for (place, title) in Vec::from_iter(steps.filter(|it| seen.insert(it.clone()))) {
            self.refuse(&place, &title, own_places("a decimal"));
        }
        has_required
    }
}

impl Follower<'_> {
    /// Passes on what later statements need of it, and then what it needs itself.
    fn statement(&mut self, statement: &Statement, block: usize) {
        let (mut query, mut exprs) = (None, Vec::new());
        self.sources.clear();
        match statement {
            Statement::Define(it) => {
                let needs = self.needs.remove(&Holder::Defined(it.name.clone()));
                self.meet(needs, |own, at, places| own.result(&it.query, at, places));
                query = Some(&it.query);
            }
            Statement::Set(name, value) => {
                let needs = self.needs.remove(&Holder::Variable(name.clone()));
                self.meet(needs, |own, _, places| own.follow(value, places));
                exprs.push(value);
            }
            Statement::Insert(table, rows) => {
                self.meet(self.needs_of(table), |own, at, places| {
                    own.result(rows, at, places)
                });
                query = Some(rows);
            }
            Statement::Update(update) => {
                self.sources
                    .extend([&update.table].into_iter().chain(&update.from).cloned());
                self.meet(self.needs_of(&update.table), |own, at, places| {
                    let mut values = update.values.iter().filter(|it| it.0 == at);
                    values.all(|(_, value)| own.follow(value, places))
                });
                exprs.extend(
                    update
                        .values
                        .iter()
                        .map(|it| &it.1)
                        .chain([&update.condition]),
                );
            }
            Statement::Delete(table, condition) => {
                self.sources.push(table.clone());
                exprs.push(condition);
            }
            Statement::Write(_, rows) | Statement::Require(rows) | Statement::View(_, rows) => {
                query = Some(rows);
            }
            Statement::Create(_) | Statement::Drop(_) => {}
        }
        self.block = block;
        for source in self.sources.clone() {
            self.search_source(&source);
        }
        query.into_iter().for_each(|it| self.search_query(it));
        exprs.into_iter().for_each(|it| self.search(it));
    }

    fn needs_of(&self, table: &Source) -> Option<HashSet<Need>> {
        match &table.relation {
            Relation::Table(name) => self.needs.get(&Holder::Table(name.clone())).cloned(),
            _ => None,
        }
    }

    fn meet(
        &mut self,
        needs: Option<HashSet<Need>>,
        holds: impl Fn(&mut Self, usize, Places) -> bool,
    ) {
        for (column, places, block) in needs.into_iter().flatten() {
            self.block = block;
            if !holds(self, column, places) {
                self.failed.insert(block);
            }
        }
    }

    fn within<T>(&mut self, select: &Select, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.sources.len();
        self.sources.extend(select.sources().cloned());
        let result = work(self);
        self.sources.truncate(outer);
        result
    }

    fn search_query(&mut self, query: &Query) {
        for select in query.selects() {
            self.within(select, |own| {
                select.sources().for_each(|it| own.search_source(it));
                select.exprs().for_each(|it| own.search(it));
            });
        }
    }

    fn search_source(&mut self, source: &Source) {
        if let Relation::Stage(stage) = &source.relation
            && self.searched.insert(Rc::as_ptr(stage))
        {
            self.search_query(&stage.query);
        }
    }

    /// Finds the decimals in it that have a rule.
    fn search(&mut self, expr: &Expr) {
        let has_rule = |node: &Node| matches!(node, Node::Call(Function::Having(_)));
        expr.walk(&mut |part| match &part.node {
            Node::Call(Function::Having(places)) if !self.follow(&part.args[0], *places) => {
                self.failed.insert(self.block);
            }
            Node::Macro(it) if it.body.has(has_rule) => self.search(&it.applied(&part.args)),
            Node::Subquery(_, query) => self.search_query(query),
            _ => {}
        });
    }

    fn result(&mut self, query: &Query, column: usize, places: Places) -> bool {
        let holds = |it: &Select| self.within(it, |own| own.follow(&it.columns[column].1, places));
        query.selects().into_iter().all(holds)
    }

    /// Whether Rowplay gives a value these places, provided that the needs which this adds are met.
    fn follow(&mut self, expr: &Expr, mut places: Places) -> bool {
        use {Aggregator::*, Function::*, WindowFunction::*};
        let (args, own) = (&expr.args[..], |it: &Expr| Places::Fixed(it.digits().1));
        if places == Places::Fewest && own(expr) == Places::Fixed(0) {
            places = own(expr);
        }
        let is_own = places == own(expr);
        match &expr.node {
            Node::Literal(value) => places.fits(value),
            Node::Call(Fail) => true,
            _ if expr.ty == Type::Null => true,
            _ if expr.ty == Type::Integer => places.fits(&Value::Integer(0)),
            Node::Column(alias, name) => {
                let source = self.sources.iter().rfind(|it| it.alias == *alias).cloned();
                let column = source.as_ref().and_then(|it| it.schema.find(name));
                source
                    .zip(column)
                    .is_some_and(|(source, at)| self.column(&source, at, places))
            }
            Node::Variable(name) => self.need(Holder::Variable(name.clone()), 0, places),
            Node::Subquery(_, query) => self.result(query, 0, places),
            Node::Macro(it) => self.follow(&it.applied(args), places),
            Node::Case => args
                .chunks(2)
                .all(|arm| self.follow(&arm[arm.len() - 1], places)),
            Node::Call(Coalesce | Greatest | Least) => {
                args.iter().all(|it| self.follow(it, places))
            }
            Node::Negate | Node::Call(NullIf | Abs | Having(_)) => self.follow(&args[0], places),
            Node::Call(Round | Truncate | Floor | Ceiling) if own(expr) == Places::Fixed(0) => {
                is_own
            }
            Node::Call(Round | Truncate) => is_own && self.follow(&args[0], own(&args[0])),
            Node::Call(RoundedQuotient) => places == Places::Fewest,
            Node::Arithmetic(_) | Node::Call(Remainder) => {
                is_own && args.iter().all(|it| self.follow(it, own(it)))
            }
            Node::Cast | Node::TryCast => match (args[0].ty, expr.ty) {
                (Type::Decimal(_), _) if args[0].digits().1 > expr.digits().1 => is_own,
                (Type::Integer | Type::Decimal(_) | Type::Null, _) => self.follow(&args[0], places),
                // Only with all digits may it stand for a decimal of no fixed scale.
                (_, Type::Decimal(Some((..Decimal::MAX_DIGITS, _)))) => is_own,
                // One that is made of a float has no zeros at its end.
                _ => places == Places::Fewest && args[0].node == Node::Call(Scientific),
            },
            Node::Window(it)
                if matches!(it.function, Lag | Lead | FirstValue | LastValue | NthValue) =>
            {
                // The second argument is a count.
                args.iter().step_by(2).all(|it| self.follow(it, places))
            }
            _ => match expr.aggregator() {
                Some(Min | Max | First | Last) => self.follow(&args[0], places),
                Some(Sum) => places != Places::Fewest && self.follow(&args[0], places),
                _ => false,
            },
        }
    }

    fn column(&mut self, source: &Source, at: usize, places: Places) -> bool {
        let (lowering, field) = (self.lowering, &source.schema[at]);
        let is_declared =
            |ty| matches!(ty, Type::Decimal(Some((_, scale))) if places == Places::Fixed(scale));
        match &source.relation {
            Relation::Defined(name) => match lowering
                .types
                .get(name)
                .and_then(|it| it.get(at))
                .map(|it| it.ty)
            {
                Some(ty @ Type::Decimal(Some(_))) => is_declared(ty),
                _ => match lowering.cell_places.require(name, at, places) {
                    Some(is_new) => {
                        self.has_required |= is_new;
                        true
                    }
                    None => self.need(Holder::Defined(name.clone()), at, places),
                },
            },
            Relation::Table(name) if lowering.scales.has(name, &field.name) => {
                self.need(Holder::Table(name.clone()), at, places)
            }
            Relation::Table(_) => is_declared(field.ty),
            Relation::File(read) => (lowering.table_files.get(&read.file))
                .is_some_and(|rows| rows.column(at).iter().all(|it| places.fits(&it))),
            Relation::Values(rows) => rows.iter().all(|row| self.follow(&row[at], places)),
            Relation::Stage(stage) => {
                let is_new = self
                    .followed
                    .insert((Rc::as_ptr(stage), (at, places, self.block)));
                !is_new || self.result(&stage.query, at, places)
            }
            Relation::Previous | Relation::Count(_) | Relation::Items(_) => false,
        }
    }

    fn need(&mut self, holder: Holder, column: usize, places: Places) -> bool {
        self.needs
            .entry(holder)
            .or_default()
            .insert((column, places, self.block));
        true
    }
}
