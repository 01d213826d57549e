mod finder;
mod lower;
pub mod options;
mod stream;

use std::rc::Rc;

pub use finder::{Finder, Rules};
pub use lower::lower_call;
use options::Checked;
use rowplay_expr::LookupSignature;
use rowplay_model::Dialect;
pub use stream::Stream;

use super::{
    common::{collation, pairing},
    prelude::*,
};
use crate::step::Callable;

pub struct Lookup {
    rules: Rules,
    /// `None` when expressions call the step.
    stream: Option<Stream>,
}

impl Transformation for Lookup {
    const ABOUT: Description = Description {
        kind: "lookup",
        title: "Lookup",
        group: Group::Combine,
        icon: "search",
        help: "Adds columns from the one reference row that matches; with only its reference \
               connected, expressions call it as :LKP.name(...).",
        known_as: ["Lookup", "Lookup", "Stream lookup"],
        takes: Takes::TwoOrCalls("stream", "reference"),
        can_fail: true,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,DEPTNO
SMITH,800,20
KING,5000,10
NOVAK,1500,25
"""
"grades.csv" = """
GRADE,LOSAL,HISAL
1,700,1200
2,1201,3000
3,3001,9999
"""
"dept.csv" = """
DEPTNO,DNAME
10,ACCOUNTING
20,RESEARCH
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Grades"
kind = "file_input"
file = "grades.csv"

[[steps]]
name = "DEPT"
kind = "file_input"
file = "dept.csv"

[[steps]]
name = "Grade"
kind = "lookup"
from = ["EMP", "Grades"]
on = [
  { left = "SAL", operator = ">=", right = "LOSAL" },
  { left = "SAL", operator = "<=", right = "HISAL" },
]

[[steps]]
name = "lkp_dept"
kind = "lookup"
from = ["", "DEPT"]
on = [{ left = "in_deptno", right = "DEPTNO" }]
columns = ["DNAME"]

[[steps]]
name = "Name it"
kind = "expression"
from = ["Grade"]
ports = [{ name = "DNAME", value = ":LKP.lkp_dept(DEPTNO)" }]

[[checks]]
output = "Name it"
expect = """
ENAME,GRADE,DNAME
SMITH,1,RESEARCH
KING,3,ACCOUNTING
NOVAK,2,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let on_help = "All must hold. When called, each left name is an argument.";
        let mut all = options::shared_fields(Columns::Input(1), on_help);
        all.extend([
            options::on_multiple("First and last go by the reference's order."),
            collation::field(),
            fields::nulls_match(),
        ]);
        all
    }

    fn outputs(options: &Options) -> Vec<String> {
        fields::outputs_on_miss(options)
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let mut options = pairing::start_on(start);
        options.extend([
            ("on_multiple", "first".into()),
            ("nulls_match", true.into()),
        ]);
        if start.dialect == Dialect::Ssis {
            options.push(("on_miss", "error".into()));
        }
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let reference = check.inputs[check.inputs.len() - 1];
        let name = check
            .option("from")
            .items()
            .last()
            .map_or("", |it| it.text());
        let mut checked = Checked::new(check, reference, name)?;
        let tests = &mut checked.rules.tests;
        let collation = collation::read(check, reference, tests.iter().map(|it| &it.column));
        tests.iter_mut().for_each(|it| it.collation = collation);
        let routes_misses = check.option("on_miss").is("no_match");
        let stream = if let [stream, _] = check.inputs[..] {
            let columns = checked.stream_columns(check)?;
            check.summary(format!("by {}", stream.names(&columns)));
            check.output(stream.passed().beside(&checked.reference, &checked.picks));
            if routes_misses {
                check.output(stream.passed());
            }
            Some(Stream {
                columns,
                routes_misses,
            })
        } else {
            let [returned] = &checked.picks[..] else {
                let cause = "a lookup that is called returns one column: choose it";
                return Err(check.option("columns").error(cause));
            };
            if routes_misses {
                let cause = "a lookup that is called has no rows to send to no_match";
                return Err(check.option("on_miss").error(cause));
            }
            let tests = &checked.rules.tests;
            let first_test = |argument| tests.iter().find(|test| test.argument == argument);
            let signature = LookupSignature {
                name: names::callable(&check.report.name),
                parameters: (0..)
                    .map_while(first_test)
                    .map(|test| reference.ty(test.column))
                    .collect(),
                returns: checked.reference.ty(returned.source),
            };
            check.summary(format!(":LKP.{}", signature.name));
            check.declared.signature = Some(signature);
            check.output(reference.passed());
            None
        };
        let rules = checked.rules;
        Ok(Lookup { rules, stream })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let reference = &run.inputs[run.inputs.len() - 1];
        let finder = Finder::new(&self.rules, reference)?;
        let Some(stream) = &self.stream else {
            run.extras.callable = Some(Rc::new(finder));
            return Ok(vec![Rows::all(reference)]);
        };
        let (mut outputs, found) = stream.run(run, &finder, &|| Ok(reference.clone())).await?;
        for (rows, origin) in outputs
            .iter_mut()
            .zip([Origin::Picked(found), Origin::NONE])
        {
            rows.origins.push(origin);
        }
        Ok(outputs)
    }
}

impl Explain for Lookup {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let Some(stream) = &self.stream else {
            return Explanation::passed("held for calls by");
        };
        let (inputs, explanation) = (
            &through.executed.inputs,
            Explanation::passed("looked up by"),
        );
        if through.is_lost() {
            return Explanation::new("not used by", Fate::Unused)
                .because(self.why_unused(through, &stream.columns));
        }
        let found = || format!("{} found {}", through.rows_of(0), through.rows_of(1));
        let Some(row) = through.only(0) else {
            if through.sources[1].is_empty() {
                let miss = format!("none of them finds a row of {}", through.name(1));
                return Explanation::passed("kept by").because(miss);
            }
            let is_one_find = through.only(1).is_some() && through.are_all_pairs();
            return explanation.because(is_one_find.then(found));
        };
        if let Some(key) = through.only(1).and(through.values(0, &stream.columns)) {
            let note = self.rules.note();
            return explanation.because(format!("{key} finds {}{note}", through.rows_of(1)));
        }
        let key = stream.key(&inputs[0], row);
        let miss = self.rules.miss(&key, &through.name(1), inputs[1].schema());
        stream.explain_miss(&self.rules, through, miss)
    }

    fn derive(&self, columns: &mut Derivations) {
        let (reference, rules) = (columns.inputs.len() - 1, &self.rules);
        let found = |nth: usize| {
            let rule = rules.in_words(nth, &columns.inputs[reference].schema, &columns.matching());
            Derivation::of(rule, reference, [rules.returns[nth]]).verbatim()
        };
        let mut found = Vec::from_iter((0..rules.returns.len()).map(found));
        match self.stream {
            Some(_) => columns.add(found),
            None => columns.returned = found.pop(),
        }
    }

    fn near_miss(&self, executed: &ExecutedStep, row: usize) -> String {
        let key = self.stream.as_ref().map(|it| it.key(executed.input(), row));
        key.map_or(String::new(), |key| {
            self.rules.near_miss(&key, &executed.inputs[1])
        })
    }

    fn reference(&self) -> Option<usize> {
        self.stream.as_ref().map(|_| 1)
    }
}

impl Lookup {
    /// A row of the reference may match, and yet not be the one that is taken.
    fn why_unused(&self, through: &RowsThroughStep, columns: &[usize]) -> Option<String> {
        let (stream, name) = (through.executed.input(), through.name(0));
        let alone = through.executed.inputs[1].take(&through.sources[1].clone().into());
        let finder = Finder::new(&self.rules, &alone).ok()?;
        let keys = stream.columns_at(columns);
        let matches = |row: &u32| {
            let key = Vec::from_iter(keys.iter().map(|column| column.scan(*row as usize)));
            matches!(finder.find(&key), Ok(Some(_)))
        };
        let Some(row) = (0..stream.len() as u32).find(matches) else {
            return Some(format!("no row of {name} finds it"));
        };
        let instead = match self.rules.on_multiple {
            fields::OnMultiple::First => "takes an earlier match",
            fields::OnMultiple::Last => "takes a later match",
            fields::OnMultiple::Error => "fails, since another row matches too",
        };
        let row = Explanation::rows(&[row]);
        Some(format!("{row} of {name} matches it, but {instead}"))
    }
}

impl Lower for Lookup {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let reference = lower.inputs[lower.inputs.len() - 1].clone();
        match &self.stream {
            Some(stream) => stream.lower(&self.rules, &reference, lower)?,
            None => _ = lower.rows(plan::Select::all(&reference)),
        }
        Ok(())
    }
}
