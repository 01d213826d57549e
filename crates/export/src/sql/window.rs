//! Aggregates, windows and sort keys.

use rowplay_plan::{
    Aggregate, Aggregator, Expr, Frame, Function, Node, Select, SortKey, Window, WindowFunction,
};
use rowplay_table::Type;

use super::{
    Dialect, Printer,
    words::{WIDTH, bracketed, clause, listed},
};
use crate::Result;

impl Printer {
    pub(super) fn sort_keys(&mut self, keys: &[SortKey]) -> Result<Vec<String>> {
        let code = |key: &SortKey| Ok(self.expr(&key.expr)? + &self.direction(key));
        keys.iter().map(code).collect()
    }

    /// What follows a key's value.
    pub(super) fn direction(&self, key: &SortKey) -> String {
        let is_first_anyway = self.dialect.pick(false, !key.descends);
        let nulls = match key.nulls_first.filter(|it| *it != is_first_anyway) {
            Some(true) => " NULLS FIRST",
            Some(false) => " NULLS LAST",
            None => "",
        };
        [if key.descends { " DESC" } else { "" }, nulls].concat()
    }

    pub(super) fn aggregate(&mut self, aggregate: &Aggregate, args: &[Expr]) -> Result<String> {
        let name = match aggregate.aggregator {
            Aggregator::Count => "count",
            Aggregator::Sum => "sum",
            Aggregator::Average => "avg",
            Aggregator::Median => "median",
            Aggregator::Variance => "var_samp",
            Aggregator::Min => "min",
            Aggregator::Max => "max",
            Aggregator::First => "first",
            Aggregator::Last => "last",
            Aggregator::Concatenate => "string_agg",
            Aggregator::Grouping => "grouping",
        };
        let distinct = if aggregate.is_distinct {
            "DISTINCT "
        } else {
            ""
        };
        let values = match args {
            [] => "*".into(),
            _ => self.exprs(args)?.join(", "),
        };
        let order = self.sort_keys(&aggregate.order)?.join(", ");
        let mut code = match (self.dialect, aggregate.aggregator) {
            _ if order.is_empty() => format!("{name}({distinct}{values})"),
            (Dialect::DuckDb, _) => format!("{name}({distinct}{values} ORDER BY {order})"),
            (Dialect::Spark, Aggregator::First | Aggregator::Last) => {
                self.value_at_end(aggregate, &values)?
            }
            (Dialect::Spark, Aggregator::Sum) => format!(
                "aggregate(array_sort(collect_list(struct({order}, {values} AS _term))), \
                 double(NULL), (_sum, _it) -> coalesce(_sum + _it._term, _sum, _it._term))"
            ),
            (Dialect::Spark, _) => {
                format!("{name}({distinct}{values}) WITHIN GROUP (ORDER BY {order})")
            }
        };
        if let Some(filter) = &aggregate.filter {
            code += &format!(" FILTER (WHERE {})", self.expr(filter)?);
        }
        Ok(code)
    }

    /// Over a window, DuckDB takes a filter for `first` only under its other name.
    fn window_aggregate(&mut self, aggregate: &Aggregate, args: &[Expr]) -> Result<String> {
        let is_end = matches!(aggregate.aggregator, Aggregator::First | Aggregator::Last);
        if self.dialect == Dialect::Spark
            || !is_end
            || aggregate.filter.is_none()
            || aggregate.order.is_empty()
        {
            return self.aggregate(aggregate, args);
        }
        let mut first = aggregate.clone();
        for key in first
            .order
            .iter_mut()
            .filter(|_| aggregate.aggregator == Aggregator::Last)
        {
            (key.descends, key.nulls_first) = (!key.descends, key.nulls_first.map(|it| !it));
        }
        first.aggregator = Aggregator::First;
        Ok(self
            .aggregate(&first, args)?
            .replacen("first", "arbitrary", 1))
    }

    /// Spark's `first` and `last` take no order.
    fn value_at_end(&mut self, aggregate: &Aggregate, value: &str) -> Result<String> {
        let (descends, mut parts) = (aggregate.order[0].descends, Vec::new());
        for key in &aggregate.order {
            // In a struct, NULL is the least.
            let null_test = Expr::new(Node::IsNull, [key.expr.clone()], Type::Boolean);
            let nulls = key.nulls_first.map(|is_first| match is_first == descends {
                true => null_test,
                false => !null_test,
            });
            parts.extend(nulls);
            parts.push(match key.expr.clone() {
                value if key.descends == descends => value,
                value if value.ty.is_number() => -value,
                _ => return Err("Spark cannot pick a value by keys that go both ways".into()),
            });
        }
        let key = match parts.len() {
            1 => parts.remove(0),
            _ => Expr::call(Function::Tuple, parts, Type::Null),
        };
        let is_least = (aggregate.aggregator == Aggregator::First) != descends;
        let name = if is_least { "min_by" } else { "max_by" };
        Ok(format!("{name}({value}, {})", self.expr(&key)?))
    }

    pub(super) fn window(&mut self, window: &Window, args: &[Expr]) -> Result<String> {
        let name = match &window.function {
            WindowFunction::RowNumber => "row_number",
            WindowFunction::Rank => "rank",
            WindowFunction::DenseRank => "dense_rank",
            WindowFunction::PercentRank => "percent_rank",
            WindowFunction::CumeDist => "cume_dist",
            WindowFunction::Ntile => "ntile",
            WindowFunction::Lag => "lag",
            WindowFunction::Lead => "lead",
            WindowFunction::FirstValue => "first_value",
            WindowFunction::LastValue => "last_value",
            WindowFunction::NthValue => "nth_value",
            WindowFunction::Aggregate(aggregate) => {
                let call = self.window_aggregate(aggregate, args)?;
                return self.over(call, window);
            }
        };
        let values = self.exprs(args)?.join(", ");
        let call = match (window.ignores_nulls, self.dialect) {
            (false, _) => format!("{name}({values})"),
            (true, Dialect::DuckDb) => format!("{name}({values} IGNORE NULLS)"),
            (true, Dialect::Spark) => format!("{name}({values}) IGNORE NULLS"),
        };
        self.over(call, window)
    }

    fn over(&mut self, call: String, window: &Window) -> Result<String> {
        let mut named = self.scopes.last().into_iter().flat_map(|it| &it.windows);
        match named.find(|(_, own)| has_same_rows(own, window)) {
            Some((name, _)) => Ok(format!("{call} OVER {name}")),
            None => Ok(format!("{call} OVER {}", self.rows_of(window, call.len())?)),
        }
    }

    pub(super) fn window_clause(&mut self) -> Result<Option<String>> {
        let mut definitions = Vec::new();
        for (name, window) in self
            .scopes
            .last()
            .map_or(Vec::new(), |it| it.windows.clone())
        {
            definitions.push(format!("{name} AS {}", self.rows_of(&window, 0)?));
        }
        Ok((!definitions.is_empty()).then(|| clause("WINDOW", &listed(&definitions))))
    }

    /// What follows `OVER`, after so many characters on its line.
    fn rows_of(&mut self, window: &Window, before: usize) -> Result<String> {
        let mut clauses = Vec::new();
        self.has_whole_window |= window.partition.is_empty();
        if !window.partition.is_empty() {
            let keys = self.exprs(&window.partition)?.join(", ");
            clauses.push(format!("PARTITION BY {keys}"));
        }
        if !window.order.is_empty() {
            let keys = self.sort_keys(&window.order)?.join(", ");
            clauses.push(format!("ORDER BY {keys}"));
        } else if self.dialect == Dialect::Spark
            && !matches!(window.function, WindowFunction::Aggregate(_))
        {
            clauses.push("ORDER BY true".into());
        }
        clauses.extend(window.frame.map(frame));
        let is_short = before + clauses.concat().len() < WIDTH - 24;
        let clauses = clauses.join(if is_short { " " } else { "\n" });
        Ok(bracketed(&clauses))
    }
}

fn has_same_rows(a: &Window, b: &Window) -> bool {
    (&a.partition, &a.order, a.frame) == (&b.partition, &b.order, b.frame)
}

/// The windows with an order that a query's results repeat, and those with frames that they have in
/// the middle of a formula.
pub(super) fn worth_naming(select: &Select) -> Vec<(String, Window)> {
    let mut found: Vec<(&Window, bool)> = Vec::new();
    for (_, result) in select.columns.iter().filter(|_| select.group.is_none()) {
        result.walk(&mut |part| {
            if let Node::Window(window) = &part.node
                && (window.frame.is_some() || !window.order.is_empty())
            {
                match found.iter_mut().find(|it| has_same_rows(it.0, window)) {
                    Some(known) => known.1 = true,
                    None => found.push((
                        window,
                        window.frame.is_some() && !std::ptr::eq(part, result),
                    )),
                }
            }
        });
    }
    let name = |(at, (window, _)): (usize, (&Window, bool))| {
        let word = match window.frame {
            Some(Frame::SO_FAR) => "so_far",
            Some(_) => "frame",
            None => "in_order",
        };
        let number = if at > 0 {
            format!("_{}", at + 1)
        } else {
            String::new()
        };
        (format!("{word}{number}"), window.clone())
    };
    found
        .into_iter()
        .filter(|it| it.1)
        .enumerate()
        .map(name)
        .collect()
}

fn frame(frame: Frame) -> String {
    let bound = |bound: Option<i64>, way| match bound {
        None => format!("UNBOUNDED {way}"),
        Some(0) => "CURRENT ROW".into(),
        Some(back @ ..0) => format!("{} PRECEDING", back.unsigned_abs()),
        Some(on) => format!("{on} FOLLOWING"),
    };
    let unit = if frame.is_range { "RANGE" } else { "ROWS" };
    let start = bound(frame.start, "PRECEDING");
    match frame.end {
        Some(0) => format!("{unit} {start}"),
        end => format!("{unit} BETWEEN {start} AND {}", bound(end, "FOLLOWING")),
    }
}
