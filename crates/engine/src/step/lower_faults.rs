//! What becomes of the rows that fail, in an export.

use rowplay_plan::{
    Definition, Expr, Fault, Function, Node, Query, Relation, Select, Source, Statement,
};
use rowplay_table::Type;

use super::{LowerContext, OnError};

impl LowerContext<'_> {
    /// The rows that have none of the faults. The others stop the run, are skipped, or become the
    /// `errors` output, as the step says.
    ///
    /// `rows` starts with the first input's columns. The query has all of its columns under the same
    /// alias, so an expression that reads `rows` can be put into it.
    pub fn sound_rows(&mut self, rows: &Source, mut faults: Vec<Fault>) -> Select {
        faults.retain(|fault| !fault.when.is_never_true());
        if self.sets_aside(&faults) {
            return self.set_aside(Select::all(rows), faults, Some(&rows.alias));
        }
        self.no_errors(&Select::all(&self.input()));
        Select::all(&self.require(rows, faults))
    }

    /// The same for a query that neither filters nor groups, and whose faults may read any of its
    /// sources. It starts with the columns of `errors`.
    pub fn sound_results(&mut self, rows: Select, mut faults: Vec<Fault>) -> Select {
        faults.retain(|fault| !fault.when.is_never_true());
        if self.sets_aside(&faults) {
            return self.set_aside(rows, faults, None);
        }
        self.no_errors(&rows);
        self.require_of(rows.clone(), faults);
        rows
    }

    pub fn sets_aside(&self, faults: &[Fault]) -> bool {
        self.on_error != OnError::Stop && faults.iter().any(|fault| !fault.aborts)
    }

    fn no_errors(&mut self, rows: &Select) {
        let nothing = rows.clone().filtered(Expr::boolean(false));
        self.errors_of(nothing, Expr::null(Type::TEXT));
    }

    fn errors_of(&mut self, mut failed: Select, error: Expr) {
        let width = self.executed.shapes.last().map_or(1, |it| it.schema.len());
        failed.columns.truncate(width.saturating_sub(1));
        self.errors(failed.adding("error", error));
    }

    /// The text of an input's decimal, with the places that Rowplay's message would give it.
    fn with_own_places(&self, text: &Expr) -> Option<Expr> {
        // This one has them already.
        if text.node == Node::Call(Function::TrimEnd) {
            return Some(text.clone());
        }
        let (Node::Cast, [value], true) = (&text.node, &text.args[..], text.ty.is_text()) else {
            return None;
        };
        let (Node::Column(_, name), Some(sample)) = (&value.node, self.executed.inputs.first())
        else {
            return None;
        };
        let at = sample
            .schema()
            .find(name)
            .filter(|at| sample.schema()[*at].ty == Type::DECIMAL)?;
        Some(value.clone().shown_like(sample.column(at).iter()))
    }

    fn set_aside(&mut self, rows: Select, mut faults: Vec<Fault>, alias: Option<&str>) -> Select {
        let is_routed = self.on_error == OnError::Route;
        if !is_routed && faults.iter().all(|fault| !fault.aborts) {
            return rows.filtered(Fault::any(&faults).is_not_true());
        }
        for fault in faults.iter_mut().filter(|it| !it.aborts) {
            fault.message = match is_routed {
                true => fault
                    .message
                    .clone()
                    .replacing(&|it| self.with_own_places(it)),
                false => Expr::text("skipped"),
            };
        }
        let checked = self.keep("checked", rows.adding("error", Fault::message(faults)));
        let failed = Select::all(&checked).filtered(checked.last_column().is_present());
        self.errors_of(failed, checked.last_column());
        let checked = checked.aliased(alias.unwrap_or(&checked.alias));
        let mut sound = Select::all(&checked).filtered(checked.last_column().null_test());
        sound.columns.pop();
        sound
    }

    fn require_of(&mut self, rows: Select, mut faults: Vec<Fault>) {
        let any = Fault::any(&faults);
        if let Some(last) = faults.pop() {
            let arms = faults.into_iter().map(|fault| (fault.when, fault.message));
            let message = ("fault".into(), Expr::case(arms, last.message));
            self.statement(Statement::Require(
                rows.filtered(any).giving([message]).into(),
            ));
        }
    }

    /// Stops the run if a row has one of the faults, and gives the rows under the same alias.
    pub fn require(&mut self, rows: &Source, faults: Vec<Fault>) -> Source {
        if faults.is_empty() {
            return rows.clone();
        }
        let rows = self.kept("unchecked", rows).aliased(&rows.alias);
        self.require_of(Select::all(&rows), faults);
        rows
    }

    /// The rows, for several statements to read: a stage is [kept](Self::keep).
    pub fn kept(&mut self, what: &str, rows: &Source) -> Source {
        match &rows.relation {
            Relation::Stage(stage) => self.keep(what, stage.query.clone()),
            _ => rows.clone(),
        }
    }

    /// Defines rows that are no output, as `Step:what`.
    pub fn keep(&mut self, what: &str, query: impl Into<Query>) -> Source {
        let block = self.script.blocks.last().expect("a step has a block");
        let defined = block.statements.iter().filter_map(|it| match it {
            Statement::Define(it) => Some(&it.name),
            _ => None,
        });
        let taken = defined.chain(self.outputs.iter().map(|it| &it.name));
        let mut name = format!("{}:{what}", block.title);
        while taken.clone().any(|it| it.eq_ignore_ascii_case(&name)) {
            name += "_rows";
        }
        let query = query.into();
        let source = Source::new(
            Relation::Defined(name.as_str().into()),
            &name,
            query.schema(),
        );
        self.statement(Statement::Define(Definition {
            name: name.into(),
            output: None,
            query,
        }));
        source
    }
}
