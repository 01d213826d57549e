//! The options of each kind of step. Every edit asks for them many times, so they are made once.

use std::{cell::RefCell, rc::Rc};

use rowplay_model::form::{Control, Field};

use crate::{step::Registration, steps};

pub struct Form {
    kind: &'static str,
    pub own: Rc<[Field]>,
    /// With those that every step has: where `dialect` may be SQL's, and where it is a language.
    all: [Vec<Field>; 2],
}

thread_local! {
    static FORMS: RefCell<Vec<Rc<Form>>> = RefCell::default();
}

impl Form {
    pub fn of(kind: &Registration) -> Rc<Form> {
        FORMS.with_borrow_mut(|forms| {
            let known = forms.iter().find(|it| it.kind == kind.about.kind).cloned();
            known.unwrap_or_else(|| forms.push_mut(Rc::new(Form::new(kind))).clone())
        })
    }

    fn new(kind: &Registration) -> Form {
        let own = (kind.fields)();
        let is_sql = |field: &Field| field.control == Control::SqlDialect;
        let all = [own.iter().any(is_sql), false].map(|wants_sql| {
            let mut all = [own.clone(), common_fields()].concat();
            all.retain(|it| it.key != "dialect" || is_sql(it) == wants_sql);
            all
        });
        Form {
            kind: kind.about.kind,
            own: own.into(),
            all,
        }
    }

    /// Any step may name an expression language. Otherwise a SQL step's `dialect` is SQL's.
    pub fn all(&self, names_language: bool) -> &[Field] {
        &self.all[usize::from(names_language)]
    }
}

/// The options that every step has, beside `name`, `kind` and `at`.
fn common_fields() -> Vec<Field> {
    let field = |key, control| Field::optional(key, key, control, "");
    let from = field("from", Control::list(Control::Text));
    let [note, flow] = ["note", "flow"].map(|key| field(key, Control::Text));
    vec![
        from,
        note,
        flow,
        steps::import_notes_field(),
        steps::dialect_field(),
        super::names::meant_field(),
    ]
}
