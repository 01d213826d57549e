use std::mem;

use rowplay_plan::{Fault, Function, JoinKind, Relation, Source};

use super::Validate;
use crate::steps::{
    common::{expressions, lowering},
    prelude::*,
};

impl Lower for Validate {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (mut rows, mut breaches) = (expressions::start(lower), Vec::new());
        for rule in &self.rules {
            let sample = lower.executed.input().column(rule.column);
            breaches.push((&rule.name, rule.lower(&mut rows.sheet, sample)?));
        }
        let mut aborts = Vec::new();
        for (name, condition) in &self.conditions {
            let holds = condition.lower(&mut rows)?;
            let mut others = Vec::new();
            for mut fault in mem::take(&mut rows.faults) {
                if fault.aborts {
                    fault.when = Fault::any(&others).is_not_true().and(fault.when);
                    aborts.push(fault);
                } else {
                    others.push(fault);
                }
            }
            if !others.is_empty() && rows.sheet.reads_other_rows(&holds) {
                return Err(
                    format!("the condition {name} reads earlier rows, and can fail").into(),
                );
            }
            breaches.push((name, Fault::any(&others).or(holds.is_not_true())));
        }
        rows.faults = aborts;
        expressions::settle(lower, &mut rows)?;

        // Each rule gets a row of its own by way of the list, so no name may have the separator.
        let is_free =
            |it: &&str| !self.row_per_rule || breaches.iter().all(|(name, _)| !name.contains(it));
        let separator = Expr::text(["; ", "\n"].into_iter().find(is_free).unwrap_or("\u{1f}"));
        let names = breaches
            .iter()
            .map(|(name, it)| Expr::text(name).only_if(it.clone().into_test()));
        let args = Vec::from_iter([separator.clone()].into_iter().chain(names));
        let (passed, sheet) = (expressions::passed(lower, &rows.sheet), &mut rows.sheet);
        let broken = match args.len() {
            1 => Expr::text(""),
            _ => sheet.named("broken", Expr::call(Function::Join, args, Type::TEXT)),
        };
        let is_valid = broken.clone().equals(Expr::text(""));
        let mut invalid = passed.clone().filtered(!is_valid.clone());
        invalid = match self.row_per_rule {
            true => {
                sheet.work_out([&broken]);
                sheet.store(|rows| lower.kept("tested", rows));
                let list = Expr::call(
                    Function::Split,
                    [sheet.bound(broken), separator],
                    Type::TEXT,
                );
                let schema = lowering::schema([("rule", Type::TEXT), ("place", Type::Integer)]);
                let rules = Source::new(Relation::Items(Box::new(list)), "broken_rules", schema);
                (invalid.joined(JoinKind::Inner, &rules, Expr::boolean(true)))
                    .adding("broken", rules.column(0))
            }
            false => invalid.adding("broken", broken),
        };
        expressions::outputs(lower, sheet, vec![passed.filtered(is_valid), invalid]);
        Ok(())
    }
}
