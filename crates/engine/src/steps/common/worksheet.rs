//! For the steps in which each row sees what those before it did. Their lowerings give the rows
//! more and more columns, most of them window functions along the rows of one key.

use std::collections::HashSet;

use rowplay_plan::{
    Aggregate, Aggregator, Fault, Frame, Join, JoinKind, Node, Select, SortKey, Source, Window,
    WindowFunction,
};

use crate::{step::OnError, steps::prelude::*};

/// Every stage has this alias, so an expression holds in all those after its own.
const ALIAS: &str = "arriving";

/// Only the columns and the joins that turn out to be needed are printed.
pub struct Worksheet {
    pub input: Source,
    /// It rises with the order of the rows.
    pub row: Expr,
    stages: Vec<Stage>,
    /// Whether rows that fail are set aside. If not, none need be kept from later rows.
    pub sets_aside: bool,
    error: Expr,
    stops: Vec<Fault>,
}

#[derive(Default)]
struct Stage {
    name: &'static str,
    joins: Vec<Join>,
    columns: Vec<(String, Expr)>,
}

/// The rows of a worksheet, for several statements to read.
pub struct Sheet {
    pub rows: Source,
    is_sound: Expr,
}

/// The rows of one key, in their order.
#[derive(Clone)]
pub struct Along {
    keys: Vec<Expr>,
    order: SortKey,
}

impl Worksheet {
    pub fn new(lower: &LowerContext) -> Worksheet {
        let input = lower.input().aliased(ALIAS);
        let mut sheet = Worksheet {
            row: input.position(),
            input,
            stages: Vec::new(),
            sets_aside: lower.on_error != OnError::Stop,
            error: Expr::null(Type::TEXT),
            stops: Vec::new(),
        };
        sheet.stage("numbered");
        sheet.row = sheet.add("row_no", sheet.row.clone());
        sheet
    }

    /// Names what the next columns are about.
    pub fn stage(&mut self, name: &'static str) {
        self.stages.push(Stage {
            name,
            ..Stage::default()
        });
    }

    /// Gives what stands for the value from now on.
    pub fn add(&mut self, name: &str, value: Expr) -> Expr {
        match &value.node {
            Node::Literal(_) | Node::Variable(_) => return value,
            Node::Column(alias, _) if &**alias == ALIAS => return value,
            _ => {}
        }
        let added = || self.stages.iter().flat_map(|it| &it.columns);
        let name = match added().find(|(_, own)| *own == value) {
            Some((known, _)) => known.clone(),
            None => {
                let taken = || {
                    added()
                        .map(|(it, _)| &**it)
                        .chain(self.input.schema.names())
                };
                let is_taken = |name: &str| taken().any(|it| names::same(it, name));
                let name = names::free_with(&name.replace(' ', "_"), '_', is_taken);
                let column = (name.clone(), value.clone());
                self.stage_for(&value).columns.push(column);
                name
            }
        };
        Expr::new(Node::Column(ALIAS.into(), name), [], value.ty)
    }

    /// Gives the columns of the one row that each finds, or NULLs.
    pub fn look_up(&mut self, source: &Source, on: Expr) -> Vec<Expr> {
        let (kind, stage) = (JoinKind::Lookup, self.stage_for(&on));
        stage.joins.push(Join {
            kind,
            source: source.clone(),
            on,
        });
        let add = |(name, value)| self.add(&format!("{}_{name}", source.alias), value);
        source.columns().map(add).collect()
    }

    /// The last stage, or a new one if the expression reads a column that the last one makes.
    fn stage_for(&mut self, expr: &Expr) -> &mut Stage {
        let (mut read, last) = (Read::default(), self.stages.len() - 1);
        read.add(expr);
        if self.stages[last]
            .columns
            .iter()
            .any(|(it, _)| read.columns.contains(it))
        {
            self.stage(self.stages[last].name);
        }
        self.stages.last_mut().expect("there is a stage")
    }

    /// A row that has failed already keeps its error.
    pub fn fail(&mut self, mut faults: Vec<Fault>) {
        faults.retain(|it| !it.when.is_never_true());
        let stops = |it: &Fault| it.aborts || !self.sets_aside;
        let (stops, faults): (Vec<_>, Vec<_>) = faults.into_iter().partition(stops);
        let arms = faults.into_iter().map(|it| (it.when, it.message));
        let error = Expr::case(arms, Expr::null(Type::TEXT));
        self.error = self.add("error", self.error.clone().or_else(error));
        let is_sound = self.is_sound();
        self.stops.extend(where_only(&is_sound, stops));
    }

    /// For what no query can do. It stops the run, though Rowplay goes on.
    pub fn stop(&mut self, when: Expr, message: &str) {
        let mut fault = Fault::new(when, Expr::text(message));
        fault.aborts = true;
        self.fail(vec![fault]);
    }

    /// Whether the row has not failed so far.
    pub fn is_sound(&self) -> Expr {
        self.error.clone().null_test()
    }

    /// Among the rows that have not failed so far.
    pub fn along(&self, keys: &[Expr]) -> Along {
        let keys = keys.iter().cloned().chain([self.is_sound()]);
        Along {
            keys: keys.filter(|it| it.value().is_none()).collect(),
            order: self.row.clone().into(),
        }
    }

    /// Defines the rows as `Step:what`, with all that these expressions read, and deals with those
    /// that fail.
    pub fn finish(mut self, lower: &mut LowerContext, what: &str, needed: &[Expr]) -> Sheet {
        self.stops.retain(|it| !it.when.is_never_true());
        let (mut read, is_sound) = (Read::default(), self.is_sound());
        let of_stops = self.stops.iter().flat_map(|it| [&it.when, &it.message]);
        (needed.iter().chain(of_stops).chain([&self.error])).for_each(|it| read.add(it));
        let wanted = read.columns.clone();
        for stage in self.stages.iter_mut().rev() {
            stage
                .columns
                .retain(|(name, _)| read.columns.contains(name));
            read.aliases.clear();
            stage.columns.iter().for_each(|(_, it)| read.add(it));
            stage
                .joins
                .retain(|it| read.aliases.contains(&*it.source.alias));
            stage.joins.iter().for_each(|it| read.add(&it.on));
        }
        let (mut select, mut name) = (Select::all(&self.input), "");
        for stage in self.stages.into_iter().filter(|it| !it.columns.is_empty()) {
            let (mut own, made) = (
                Read::default(),
                &select.columns[select.from.as_ref().map_or(0, |it| it.schema.len())..],
            );
            let conditions = stage.joins.iter().map(|it| &it.on);
            (stage.columns.iter().map(|(_, it)| it).chain(conditions)).for_each(|it| own.add(it));
            if made.iter().any(|(it, _)| own.columns.contains(it)) {
                select = Select::all(&Source::stage(name, select).aliased(ALIAS));
            }
            select.joins.extend(stage.joins);
            select.columns.extend(stage.columns);
            name = stage.name;
        }
        let mut rows = self.input.clone();
        if !name.is_empty() {
            let is_numbered = |from: &Source| from.columns().any(|(_, it)| it == self.row);
            if select.from.as_ref().is_some_and(is_numbered) {
                (select.order, select.has_no_ties) = (vec![self.row.into()], true);
            }
            let is_wanted = |it: &str| wanted.contains(it) || rows.schema.find(it).is_some();
            select.columns.retain(|(name, _)| is_wanted(name));
            rows = lower.keep(what, select).aliased(ALIAS);
        }
        lower.require(&rows, self.stops);
        let failed = Select::all(&rows).filtered(!is_sound.clone());
        lower.errors(
            failed
                .giving(self.input.columns())
                .adding("error", self.error),
        );
        Sheet { rows, is_sound }
    }
}

impl Sheet {
    /// Those that have not failed, with no columns.
    pub fn sound(&self) -> Select {
        Select::all(&self.rows)
            .filtered(self.is_sound.clone())
            .giving([])
    }

    /// Defines the step's output: their input's columns, and these.
    pub fn pass_on(&self, lower: &mut LowerContext, added: impl IntoIterator<Item = Expr>) {
        let width = lower.input().schema.len();
        let names = lower.executed.shapes[0].schema.names().skip(width);
        let added = names.map(String::from).zip(added);
        lower.rows(
            self.sound()
                .giving(self.rows.columns().take(width).chain(added)),
        );
    }
}

/// The faults, on the rows for which this holds.
pub fn where_only(condition: &Expr, faults: impl IntoIterator<Item = Fault>) -> Vec<Fault> {
    let limited = |fault: Fault| Fault {
        when: condition.clone().and(fault.when),
        ..fault
    };
    faults.into_iter().map(limited).collect()
}

impl Along {
    pub fn and_by(&self, keys: &[Expr]) -> Along {
        let (mut along, keys) = (self.clone(), keys.iter().cloned());
        along.keys.extend(keys.filter(|it| it.value().is_none()));
        along
    }

    /// The same rows, from the last to the first. Spark is slow with frames that reach forward.
    pub fn backwards(&self) -> Along {
        let mut along = self.clone();
        along.order.descends = true;
        along
    }

    fn window(&self, function: WindowFunction) -> Window {
        Window::new(function, self.keys.clone(), vec![self.order.clone()])
    }

    /// From 1.
    pub fn number(&self) -> Expr {
        self.window(WindowFunction::RowNumber).of([], Type::Integer)
    }

    /// NULL for the first row.
    pub fn previous(&self, value: &Expr) -> Expr {
        self.window(WindowFunction::Lag)
            .of([value.clone()], value.ty)
    }

    pub fn first(&self, value: &Expr) -> Expr {
        self.window(WindowFunction::FirstValue)
            .of([value.clone()], value.ty)
    }

    /// The first value in the frame that is not NULL.
    pub fn earliest(&self, value: Expr, frame: Frame) -> Expr {
        self.present(WindowFunction::FirstValue, value, frame)
    }

    /// The last value in the frame that is not NULL.
    pub fn latest(&self, value: Expr, frame: Frame) -> Expr {
        self.present(WindowFunction::LastValue, value, frame)
    }

    fn present(&self, function: WindowFunction, value: Expr, frame: Frame) -> Expr {
        if value.is_null() {
            return value;
        }
        let (mut window, ty) = (self.window(function).framed(frame), value.ty);
        window.ignores_nulls = true;
        window.of([value], ty)
    }

    /// How many rows in the frame it is true for.
    pub fn count(&self, condition: &Expr, frame: Frame) -> Expr {
        match frame {
            _ if condition.is_never_true() => Expr::integer(0),
            Frame::SO_FAR if condition.is_always_true() => self.number(),
            _ => {
                let count = WindowFunction::Aggregate(Aggregate::new(Aggregator::Count));
                let counted = Expr::integer(1).only_if(condition.clone());
                self.window(count)
                    .framed(frame)
                    .of([counted], Type::Integer)
            }
        }
    }

    /// Whether it is true for any row in the frame.
    pub fn any(&self, condition: &Expr, frame: Frame) -> Expr {
        match frame {
            Frame::BEFORE if condition.is_always_true() => self.number().above(Expr::integer(1)),
            _ => !self.count(condition, frame).equals(Expr::integer(0)),
        }
    }

    pub fn any_later(&self, condition: &Expr) -> Expr {
        self.backwards().any(condition, Frame::BEFORE)
    }
}

/// The worksheet's columns that expressions read, and the other sources.
#[derive(Default)]
struct Read {
    columns: HashSet<String>,
    aliases: HashSet<String>,
}

impl Read {
    fn add(&mut self, expr: &Expr) {
        expr.walk(&mut |part| match &part.node {
            Node::Column(alias, name) if &**alias == ALIAS => _ = self.columns.insert(name.clone()),
            Node::Column(alias, _) => _ = self.aliases.insert(alias.to_string()),
            Node::Subquery(_, query) => {
                let exprs = query.selects().into_iter().flat_map(Select::exprs);
                exprs.for_each(|it| self.add(it));
            }
            _ => {}
        });
    }
}
