//! What becomes of the rows that fail, in an export.

use rowplay_plan::{Definition, Expr, Fault, Query, Relation, Select, Source, Statement};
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
        let is_set_aside = faults.iter().any(|fault| !fault.aborts);
        if self.on_error == OnError::Stop || !is_set_aside {
            let nothing = Select::all(&self.input()).filtered(Expr::boolean(false));
            self.errors(nothing.adding("error", Expr::null(Type::TEXT)));
            return Select::all(&self.require(rows, faults));
        }
        let is_routed = self.on_error == OnError::Route;
        if !is_routed && faults.iter().all(|fault| !fault.aborts) {
            return Select::all(rows).filtered(Fault::any(&faults).is_not_true());
        }
        let arm = |fault: Fault| match fault.aborts {
            true => (fault.when, Expr::failure(fault.message, Type::TEXT)),
            false if is_routed => (fault.when, fault.message),
            false => (fault.when, Expr::text("skipped")),
        };
        let error = Expr::case(faults.into_iter().map(arm), Expr::null(Type::TEXT));
        let checked = self.keep("checked", Select::all(rows).adding("error", error));
        let failed = Select::all(&checked).filtered(checked.last_column().is_present());
        let own = checked.columns().take(self.inputs[0].schema.len());
        self.errors(failed.giving(own).adding("error", checked.last_column()));
        let checked = checked.aliased(&rows.alias);
        let sound = Select::all(&checked).filtered(checked.last_column().null_test());
        sound.giving(rows.columns())
    }

    /// Stops the run if a row has one of the faults, and gives the rows under the same alias.
    pub fn require(&mut self, rows: &Source, mut faults: Vec<Fault>) -> Source {
        let any = Fault::any(&faults);
        let Some(last) = faults.pop() else {
            return rows.clone();
        };
        let rows = self.kept("unchecked", rows).aliased(&rows.alias);
        let arms = faults.into_iter().map(|fault| (fault.when, fault.message));
        let message = ("fault".into(), Expr::case(arms, last.message));
        let failed = Select::all(&rows).filtered(any).giving([message]);
        self.statement(Statement::Require(failed.into()));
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
