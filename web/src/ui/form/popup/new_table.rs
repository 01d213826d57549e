//! Turning the rows that reach a step into a `CREATE TABLE` in its database's setup.

use std::collections::BTreeSet;

use rowplay_model::{
    Edit, Place, Setting, SqlDialect,
    form::{Control, Group},
    names,
    report::TableReport,
};
use yew::prelude::*;

use crate::{
    session::{Session, use_session},
    state::{DocumentAction, Status},
    text::free_name,
    ui::{
        form::{context::Popup, popup, scope::Scope},
        widgets::{Language, TextBox, coloured, icon},
    },
};

/// What the user has ticked, by the columns' names.
#[derive(Clone, Default, PartialEq)]
struct Ticks {
    keys: BTreeSet<String>,
    identity: Option<String>,
    /// Whether to put a numbered key in front of the arriving columns.
    adds_key: bool,
}

/// Where the selected step names its table, if it writes its columns to one.
fn table_place(session: &Session) -> Option<Place> {
    let step = session.selected_step()?;
    let kind = session
        .document()
        .kind(step.kind())
        .filter(|it| it.group == Group::Write)?;
    let field = kind.fields.iter().find(|it| it.control == Control::Table)?;
    Some(step.place().join(&*field.key))
}

/// The button under a table's name, while there is no such table.
pub fn offer(scope: &Scope, place: &Place) -> Option<Html> {
    table_place(scope.session).filter(|own| own == place)?;
    let source = scope.step?.from().next()?;
    let is_unnamed = scope.text(place).is_empty();
    (is_unnamed || scope.report()?.creates.is_some()).then_some(())?;
    let taken = scope.tables(place).iter().map(|table| &*table.name);
    let name = free_name(&names::callable(source.step), taken);
    let name = is_unnamed.then(|| Edit::Set(place.clone(), name.into()));
    let open = scope.context.opens(Popup::NewTable);
    let onclick = scope.session.handler(move |session, _| {
        session.apply(DocumentAction::Edit(Vec::from_iter(name.clone())));
        open.emit(());
    });
    Some(html! {
        <div class="buttons">
            <button class="add" {onclick}>{ icon("table") }{ "Create the table from these rows" }</button>
        </div>
    })
}

#[component]
pub fn NewTable() -> Html {
    let session = use_session();
    let ticks = use_state(|| {
        let kind = session
            .selected_step()
            .and_then(|it| session.document().kind(it.kind()));
        Ticks {
            adds_key: kind.is_some_and(|it| it.fields.iter().any(|it| it.key == "surrogate")),
            ..Ticks::default()
        }
    });
    let Some(place) = table_place(&session) else {
        return Html::default();
    };
    let report = place
        .step
        .as_ref()
        .and_then(|step| session.report().step(step));
    let new = report.and_then(|report| report.creates.as_ref().zip(report.changes.as_ref()));
    let name = session.pipeline().get(&place).and_then(Setting::as_text);
    let own = place.clone();
    let rename = move |name: String| {
        DocumentAction::Type(own.clone(), vec![Edit::Set(own.clone(), name.into())]).into()
    };
    let database = new.and_then(|(_, name)| session.report().database(name));
    let dialect = database.map(|it| it.dialect).unwrap_or_default();
    let is_done = session.status() == Status::Done;
    html! {
        <div class="stack">
            <div class="beside">
                <h3 class="label">{ "Name" }</h3>
                <TextBox label="Name of the new table" value={name.unwrap_or_default().to_owned()}
                    on_input={session.dispatch.reform(rename)} />
            </div>
            if let Some((table, database)) = new {
                { columns(table, &ticks) }
                <div class="code preview" tabindex="0" role="group" aria-label="Statement">
                    <pre>{ coloured(Language::Sql, &statement(table, &ticks, dialect), None) }</pre>
                </div>
                <div class="buttons">
                    <button class="primary" disabled={!is_done} onclick={create(&session, &place, database, dialect, table, &ticks)}>
                        { format!("Add to the setup of {database}") }
                    </button>
                </div>
            } else if is_done {
                <p class="soft">{ "This needs rows that arrive without an error, and a name that no table has yet." }</p>
            }
        </div>
    }
}

fn columns(table: &TableReport, ticks: &UseStateHandle<Ticks>) -> Html {
    let tick = |label: String, checked: bool, disabled: bool, change: &dyn Fn(&mut Ticks)| {
        let (mut changed, ticks) = (Ticks::clone(ticks), ticks.setter());
        change(&mut changed);
        let onchange = move |_| ticks.set(changed.clone());
        html! { <input type="checkbox" aria-label={label} {checked} {disabled} {onchange} /> }
    };
    let row = |name: &String, ty: &str| {
        let (is_key, is_identity) = (
            ticks.keys.contains(name),
            ticks.identity.as_ref() == Some(name),
        );
        let key = tick(format!("{name} is a key"), is_key, false, &|ticks| {
            if !ticks.keys.remove(name) {
                ticks.keys.insert(name.clone());
            }
            ticks.adds_key = false;
        });
        let identity = tick(
            format!("{name} is the identity"),
            is_identity,
            ty != "integer",
            &|ticks| {
                (ticks.identity, ticks.adds_key) = ((!is_identity).then(|| name.clone()), false);
            },
        );
        html! { <tr><th scope="row">{ name }</th><td>{ ty }</td><td>{ key }</td><td>{ identity }</td></tr> }
    };
    let adds_key = !ticks.adds_key;
    let label = "Add a numbered key column in front";
    html! {
        <>
            <div class="small-table choices">
                <table>
                    <thead><tr>
                        for title in ["Column", "Type", "Key", "Identity"] { <th><b>{ title }</b></th> }
                    </tr></thead>
                    <tbody>{ for table.columns.iter().map(|it| row(&it.name, &it.ty)) }</tbody>
                </table>
            </div>
            <label class="tick">
                { tick(label.into(), ticks.adds_key, false, &|ticks| *ticks = Ticks { adds_key, ..Ticks::default() }) }
                { label }
            </label>
            <p class="help">{ "The database numbers an identity column itself, unless the step has Keep identity on." }</p>
        </>
    }
}

fn create(
    session: &Session,
    name: &Place,
    database: &str,
    dialect: SqlDialect,
    table: &TableReport,
    ticks: &Ticks,
) -> Callback<MouseEvent> {
    let setup = Place::top().join("databases").join(database).join("setup");
    let old = session.pipeline().get(&setup).and_then(Setting::as_text);
    let script = format!(
        "{}\n\n{}\n",
        old.unwrap_or_default().trim_end(),
        statement(table, ticks, dialect)
    );
    let edits = vec![
        dialect.set_on(database),
        Edit::Set(setup, script.trim_start().into()),
        Edit::Set(name.clone(), table.name.as_str().into()),
    ];
    session.handler(move |session, event: MouseEvent| {
        session.apply(DocumentAction::Edit(edits.clone()));
        popup::close(&event);
    })
}

fn statement(table: &TableReport, ticks: &Ticks, dialect: SqlDialect) -> String {
    let identity = match dialect {
        SqlDialect::SqlServer => " IDENTITY(1,1)",
        SqlDialect::MySql => " AUTO_INCREMENT",
        _ => " GENERATED BY DEFAULT AS IDENTITY",
    };
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let (mut lines, mut keys) = (Vec::new(), Vec::new());
    if ticks.adds_key {
        let name = quoted(&free_name("ID", table.columns.iter().map(|it| &*it.name)));
        lines.push(format!("{name} INTEGER{identity}"));
        keys.push(name);
    }
    for column in &table.columns {
        let ty = match column.ty.as_str() {
            "null" => "TEXT".into(),
            "timestamp" if dialect == SqlDialect::SqlServer => "DATETIME2".into(),
            ty => ty.replace("text(", "varchar(").to_ascii_uppercase(),
        };
        let is_identity = ticks.identity.as_ref() == Some(&column.name);
        let identity = if is_identity { identity } else { "" };
        lines.push(format!("{} {ty}{identity}", quoted(&column.name)));
        keys.extend(ticks.keys.get(&column.name).map(|name| quoted(name)));
    }
    if !keys.is_empty() {
        lines.push(format!("PRIMARY KEY ({})", keys.join(", ")));
    }
    format!(
        "CREATE TABLE {} (\n  {}\n);",
        quoted(&table.name),
        lines.join(",\n  ")
    )
}

#[cfg(test)]
mod tests {
    use rowplay_model::report::ColumnReport;

    use super::*;

    #[test]
    fn names_stay_names_and_an_added_key_takes_a_free_one() {
        let column = |(name, ty): (&str, &str)| ColumnReport {
            name: name.into(),
            ty: ty.into(),
            ..ColumnReport::default()
        };
        let table = TableReport {
            name: "Order".into(),
            columns: [("id", "decimal(7,2)"), ("a\");", "text(9)")]
                .map(column)
                .into(),
            rows: 0,
        };
        let ticks = Ticks {
            adds_key: true,
            ..Ticks::default()
        };
        let want = r#"CREATE TABLE "Order" (
  "ID_2" INTEGER IDENTITY(1,1),
  "id" DECIMAL(7,2),
  "a"");" VARCHAR(9),
  PRIMARY KEY ("ID_2")
);"#;
        assert_eq!(statement(&table, &ticks, SqlDialect::SqlServer), want);
    }
}
