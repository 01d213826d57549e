//! Functions about the database, the session and the script.

use rowplay_ops::matcher::Comparison;
use rowplay_table::{Type, Value};

use super::{
    Compiler, Inline,
    catalog_views::{entries, id_of, length_of},
};
use crate::{
    Result,
    catalog::Sequence,
    context::Caught,
    declaration::{declare, declare_with_aliases},
    name::Name,
    plan::{Expr, Node},
    types::SqlType,
    unsupported,
};

pub const FUNCTIONS: &[Inline] = &[
    declare(
        "OBJECT_ID(name [, type])",
        "A number if the table, view, procedure or constraint exists, or else NULL.",
        |compiler, args| {
            let name = compiler.name_in(&args[0])?;
            let kind = args
                .get(1)
                .map(|it| compiler.name_in(it))
                .transpose()?
                .flatten();
            let found = entries(compiler.catalog).into_iter().find(|it| {
                name.as_ref().is_some_and(|name| it.name.is(name))
                    && kind
                        .as_ref()
                        .is_none_or(|kind| kind.name.eq_ignore_ascii_case(it.kind))
            });
            Ok(number(found.map(|it| id_of(&it.name))))
        },
    ),
    declare(
        "OBJECT_NAME(id)",
        "The name that goes with an OBJECT_ID.",
        |compiler, args| {
            let all = entries(compiler.catalog).into_iter();
            compiler.by_id(
                &args[0],
                all.map(|it| (id_of(&it.name), Expr::string(&it.name.name))),
            )
        },
    ),
    declare(
        "OBJECTPROPERTY(id, property)",
        "1 if the object is of a kind such as 'IsUserTable', or else 0.",
        |compiler, args| {
            let property = compiler.name_in(&args[1])?.unwrap_or_default().name;
            let kind = match property.to_lowercase().as_str() {
                "isusertable" | "istable" => "U",
                "isview" => "V",
                "isprocedure" => "P",
                "istrigger" => "TR",
                "isforeignkey" => "F",
                "isprimarykey" => "PK",
                _ => return Err(unsupported(format!("the property {property}"))),
            };
            let all = entries(compiler.catalog).into_iter();
            compiler.by_id(
                &args[0],
                all.map(|it| (id_of(&it.name), Expr::integer((it.kind == kind).into()))),
            )
        },
    ),
    declare(
        "SCHEMA_ID([name])",
        "The number of a schema that has something in it, or else NULL.",
        |compiler, args| {
            let name = args
                .first()
                .map(|it| compiler.name_in(it))
                .transpose()?
                .flatten();
            let name = name.unwrap_or_else(|| Name::plain("dbo"));
            Ok(number(
                compiler
                    .schemas()
                    .contains(&name.name.to_lowercase())
                    .then(|| id_of(&name)),
            ))
        },
    ),
    declare(
        "SCHEMA_NAME([id])",
        "The name that goes with a SCHEMA_ID.",
        |compiler, args| {
            let all = entries(compiler.catalog)
                .into_iter()
                .filter_map(|it| it.name.schema)
                .chain(["dbo".into()]);
            let all = all.map(|it| (id_of(&Name::plain(&it)), Expr::string(&it)));
            args.first()
                .map_or(Ok(Expr::string("dbo")), |id| compiler.by_id(id, all))
        },
    ),
    declare(
        "COL_LENGTH(table, column)",
        "How many bytes a column has room for, or NULL if there is no such column.",
        |compiler, args| {
            let names = compiler.name_in(&args[0])?.zip(compiler.name_in(&args[1])?);
            let length = names.and_then(|(table, column)| {
                let table = compiler.catalog.table(&table).ok()?;
                Some(length_of(&table.columns[table.find(&column.name)?]))
            });
            Ok(number(length))
        },
    ),
    declare(
        "DB_ID([name])",
        "Always NULL, since a script never needs to make a database.",
        |_, _| Ok(Expr::null()),
    ),
    declare(
        "NEXTVAL(sequence)",
        "The next value of a sequence, named in quotes.",
        |compiler, args| {
            let name = compiler.sequence_in(&args[0])?;
            compiler.next_value(&name)
        },
    ),
    declare(
        "CURRVAL(sequence)",
        "The last value that a sequence gave.",
        |compiler, args| {
            let name = compiler.sequence_in(&args[0])?;
            compiler.current_value(&name)
        },
    ),
    declare(
        "PG_GET_SERIAL_SEQUENCE(table, column)",
        "The name of the sequence that fills a column.",
        |compiler, args| {
            let (table, column) = (compiler.name_in(&args[0])?, compiler.name_in(&args[1])?);
            let table = compiler.catalog.table(&table.unwrap_or_default())?;
            let column = &table.columns[table.position(&column.unwrap_or_default().into())?];
            let name = match column.default.as_ref().map(|it| &it.node) {
                Some(Node::NextValue(_, name)) => Some(name.to_string()),
                _ => column
                    .identity
                    .and(Sequence::of_identity(&table))
                    .map(|it| it.name.to_string()),
            };
            Ok(name.map_or_else(Expr::null, |it| Expr::string(&it)))
        },
    ),
    declare(
        "SCOPE_IDENTITY()",
        "The last value that an identity column was given.",
        |compiler, _| {
            let value = compiler.store.session.borrow().scope_identity.get();
            compiler.last_identity(value)
        },
    ),
    declare(
        "LAST_INSERT_ID()",
        "The first value that the last INSERT made for an AUTO_INCREMENT column.",
        |compiler, _| {
            let value = compiler.store.session.borrow().identity.get();
            compiler.last_identity(value.or(Some(0)))
        },
    ),
    declare(
        "IDENT_CURRENT(table)",
        "The last value of a table's identity column.",
        |compiler, args| {
            let table = compiler
                .name_in(&args[0])?
                .and_then(|it| compiler.catalog.table(&it).ok());
            let sequence = table.and_then(|it| Sequence::of_identity(&it));
            let value = sequence.map(|it| compiler.store.counter(it.id).unwrap_or(it.start));
            compiler.fleeting(value.map(Value::Integer), SqlType::BIGINT)
        },
    ),
    declare_with_aliases(
        "ROW_COUNT()",
        "ROWCOUNT_BIG",
        "How many rows the last statement changed.",
        |compiler, _| {
            let count = compiler.context.map_or(0, |it| it.row_count as i64);
            compiler.fleeting(Some(Value::Integer(count)), SqlType::BIGINT)
        },
    ),
    declare(
        "XACT_STATE()",
        "1 in a transaction, -1 in one that can only be rolled back, or else 0.",
        |compiler, _| {
            let open = compiler.context.filter(|it| it.transactions > 0);
            let state = open.map_or(0, |it| {
                if it.aborts && it.caught.is_some() {
                    -1
                } else {
                    1
                }
            });
            compiler.fleeting(Some(Value::Integer(state)), SqlType::INT)
        },
    ),
    declare(
        "ERROR_MESSAGE()",
        "In a CATCH, what went wrong.",
        |compiler, _| compiler.of_error(SqlType::TEXT, |it| Value::text(it.message.clone())),
    ),
    declare(
        "ERROR_NUMBER()",
        "In a CATCH, SQL Server's number for the error.",
        |compiler, _| match compiler.context.and_then(|it| it.caught.as_ref()) {
            Some(Caught {
                number: None,
                message,
                ..
            }) => Err(format!("ERROR_NUMBER is not supported for this error: {message}").into()),
            _ => compiler.of_error(SqlType::INT, |it| {
                it.number.map(Value::Integer).unwrap_or_default()
            }),
        },
    ),
    declare(
        "ERROR_SEVERITY()",
        "In a CATCH, how grave the error is.",
        |compiler, _| compiler.of_error(SqlType::INT, |it| Value::Integer(it.severity)),
    ),
    declare(
        "ERROR_STATE()",
        "In a CATCH, the state that the error was raised with.",
        |compiler, _| compiler.of_error(SqlType::INT, |it| Value::Integer(it.state)),
    ),
    declare(
        "ERROR_LINE()",
        "In a CATCH, the line of the script that failed.",
        |compiler, _| compiler.of_error(SqlType::INT, |it| Value::Integer(it.line as i64)),
    ),
    declare(
        "ERROR_PROCEDURE()",
        "In a CATCH, the procedure that failed.",
        |compiler, _| {
            compiler.of_error(SqlType::TEXT, |it| {
                it.procedure.clone().map(Value::text).unwrap_or_default()
            })
        },
    ),
];

fn number(value: Option<i64>) -> Expr {
    let value = value.map(Value::Integer).unwrap_or_default();
    Expr::leaf(Node::Literal(value), SqlType::plain(Type::Integer))
}

impl Compiler<'_> {
    fn sequence_in(&mut self, argument: &Expr) -> Result<Name> {
        self.name_in(argument)?
            .ok_or_else(|| "a sequence needs a name in quotes".into())
    }

    fn of_error(&mut self, ty: SqlType, part: fn(&Caught) -> Value<'static>) -> Result<Expr> {
        let caught = self.context.and_then(|it| it.caught.as_ref());
        self.fleeting(caught.map(part), ty)
    }

    /// The result that goes with a value of `id`.
    fn by_id(&mut self, id: &Expr, all: impl Iterator<Item = (i64, Expr)>) -> Result<Expr> {
        let (mut tests, mut results) = (Vec::new(), Vec::new());
        for (own, result) in all {
            let id = self.copy(id)?;
            tests.push(self.compare(id, Comparison::Equal, Expr::integer(own))?);
            results.push(result);
        }
        match tests.is_empty() {
            true => Ok(Expr::null()),
            false => self.choice(tests, results),
        }
    }
}
