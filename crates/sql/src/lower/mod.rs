//! Lowers SQL to the [plan](rowplay_plan) that is exported.

use rowplay_engine::sql_lowering::{LoweredScript, SqlLowering, SqlScope};
use rowplay_plan::{Expr, Fallible, Query, TableRules};

use crate::Result;

/// For the databases that [`open`](crate::open) makes.
pub struct Lowering;

const NOT_YET: &str = "its SQL has no lowering";

impl SqlLowering for Lowering {
    fn rules(&self, _: SqlScope, _: &str) -> Result<TableRules> {
        Err(NOT_YET.into())
    }

    fn fitted(&self, _: SqlScope, _: (&str, usize), _: Expr, _: bool) -> Result<Fallible> {
        Err(NOT_YET.into())
    }

    fn table(&self, _: SqlScope, _: &str) -> Result<Query> {
        Err(NOT_YET.into())
    }

    fn query(&self, _: SqlScope, _: &str) -> Result<Query> {
        Err(NOT_YET.into())
    }

    fn script(&self, _: SqlScope, _: &str) -> Result<LoweredScript> {
        Err(NOT_YET.into())
    }
}
