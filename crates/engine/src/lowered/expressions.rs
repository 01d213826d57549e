//! What expressions reach while they are lowered.

use std::rc::Rc;

use rowplay_expr::{Condition, Expression, Host, Lookups, Lowering};
use rowplay_plan::{Expr, Fallible, Node, Question, Select, Source};
use rowplay_table::{Schema, Table};

use super::LoweredWorld;
use crate::{Result, options::Options};

/// Joins rows to what the lookup of this number finds for some arguments.
pub type LookUp<'a> = dyn Fn(usize, &Source, Vec<Expr>) -> Result<(Select, Fallible)> + 'a;

pub struct Surroundings<'a> {
    pub world: LoweredWorld<'a>,
    pub lookups: &'a dyn Lookups,
    pub look_up: Box<LookUp<'a>>,
}

impl Host for Surroundings<'_> {
    fn variable(&self, name: &str) -> Option<Expr> {
        self.world.variable(name)
    }

    fn fix(&self, name: &str) {
        self.world.fix(name);
    }

    fn now(&self, is_utc: bool) -> Expr {
        self.world.variables.time(is_utc)
    }

    fn look_up(&self, lookup: usize, rows: &Source, key: Vec<Expr>) -> Result<(Select, Fallible)> {
        (self.look_up)(lookup, rows, key)
    }

    fn lookups(&self) -> &dyn Lookups {
        self.lookups
    }
}

impl LoweredWorld<'_> {
    /// What the expression in an option of `owner` comes to, where there is no row.
    pub fn value(self, owner: &Options, option: &Options) -> Result<Expr> {
        let (environment, schema) = (self.sample.environment(owner.setting), Schema::default());
        let expression = Expression::compile(option.text(), &option.place, &schema, &environment)?;
        self.on_one_row(|row| expression.lower(row))
    }

    /// The same, of a condition.
    pub fn condition(self, owner: &Options, option: &Options) -> Result<Expr> {
        let (environment, schema) = (self.sample.environment(owner.setting), Schema::default());
        let condition = Condition::compile(option.text(), &option.place, &schema, &environment)?;
        self.on_one_row(|row| condition.lower(row))
    }

    fn on_one_row(self, lower: impl FnOnce(&mut Lowering) -> Result<Expr>) -> Result<Expr> {
        let host = Rc::new(Surroundings {
            world: self,
            lookups: &(),
            look_up: Box::new(|_, _, _| Err("no lookup can be called here".into())),
        });
        let one = Select::default().adding("one", Expr::integer(1));
        let sample = Table::new(Schema::default(), Vec::new(), 1);
        let mut row = Lowering::new(&Source::stage("one_row", one), sample, host, false);
        let value = lower(&mut row)?;
        let faults = std::mem::take(&mut row.faults);
        let value = Fallible { value, faults }.or_stop();
        Ok(match value.has(|it| matches!(it, Node::Column(..))) {
            true => {
                let select = row.sheet.select(Select::default().adding("value", value));
                Expr::subquery(Question::Value, select, Vec::new())
            }
            false => value,
        })
    }
}
