//! How each engine spells each function.

use rowplay_plan::{Expr, Function};

use super::{
    Printer,
    expr::{Binding, Code},
    words::{bracketed, listed},
};
use crate::Result;

/// For DuckDB and for Spark. A bare name takes all the arguments; elsewhere `$1` is the first.
fn spellings(function: Function) -> [&'static str; 2] {
    match function {
        Function::Coalesce => ["coalesce"; 2],
        Function::Fail => ["error", "raise_error"],
        Function::Concatenate => ["||"; 2],
        Function::Lower => ["lower"; 2],
        Function::TrimEnd => ["rtrim($1, ' ')", "rtrim"],
        Function::Split => ["string_split", r"split($1, '\\Q' || $2 || '\\E')"],
        Function::Tuple => ["row", "struct"],
    }
}

impl Printer {
    pub(super) fn call(&mut self, function: Function, call: &Expr) -> Result<Code> {
        let [duckdb, spark] = spellings(function);
        let spelling = self.dialect.pick(duckdb, spark);
        if spelling == "||" {
            let terms = call.args.iter().map(|it| self.operand(it, Binding::Sign));
            let terms = terms.collect::<Result<Vec<_>>>()?;
            return Ok((terms.join(" || "), Binding::Concatenation));
        }
        let mut parts = spelling.split('$');
        let mut code = String::from(parts.next().unwrap_or_default());
        if !spelling.contains('$') {
            code += &bracketed(&listed(&self.exprs(&call.args)?));
        }
        for part in parts {
            let (arg, rest) = (usize::from(part.as_bytes()[0] - b'1'), &part[1..]);
            let stands_alone =
                code.trim_end().ends_with(['(', ',']) && rest.starts_with([')', ',']);
            let least = if stands_alone {
                Binding::Or
            } else {
                Binding::Atom
            };
            code += &(self.operand(&call.args[arg], least)? + rest);
        }
        Ok((code, Binding::Atom))
    }
}
