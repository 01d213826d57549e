//! Variables' names, types and first values, as a package writes them.

use rowplay_model::Setting;
use rowplay_table::{Type, time};

use super::dts::{data_type, is_true};
use crate::patterns::regex;

/// The namespace and the name in `@[User::x]`, `User::x` or `@x`.
pub fn split(written: &str) -> (&str, &str) {
    let name = written
        .trim()
        .trim_start_matches(['@', '['])
        .trim_end_matches(']');
    name.split_once("::").unwrap_or(("", name))
}

/// The bare name and the type of one of the system's variables.
pub fn built_in(written: &str) -> Option<(&str, Type)> {
    let (space, name) = split(written);
    let known = regex!(
        "^(?:(PackageName|(?:Task|Source|Machine|User|Creator|CreatorComputer)Name|(?:Package|Task|Source)ID|VersionGUID|ExecutionInstanceGUID|VersionComments)|((?:Container|EventHandler)?StartTime|CreationDate)|(ServerExecutionID|LocaleID|Version(?:Major|Minor|Build))|(OfflineMode|InteractiveMode))$"
    );
    let groups = known
        .captures(name)
        .filter(|_| matches!(space, "" | "System"))?;
    let types = [Type::TEXT, Type::Timestamp, Type::Integer, Type::Boolean];
    let mut types = types.into_iter().zip(groups.iter().skip(1));
    types.find_map(|(ty, group)| group.map(|_| (name, ty)))
}

/// By the number of a variable's type. `None` for an object.
pub fn variant(number: &str) -> Option<Type> {
    (number != "13").then(|| data_type(number, 0, 0, 0))
}

/// The value that a variable is declared with, which fixes its type.
pub fn start(ty: Option<Type>, value: &str) -> Setting {
    match ty {
        None => "".into(),
        Some(Type::Integer) => value.trim().parse().unwrap_or(0).into(),
        Some(Type::Boolean) => is_true(value).into(),
        Some(Type::Timestamp | Type::Date) => {
            let american = jiff::civil::DateTime::strptime("%m/%d/%Y %I:%M:%S %p", value);
            let day = || jiff::civil::Date::strptime("%m/%d/%Y", value).map(Into::into);
            let time = american.or_else(|_| day()).ok();
            let time = time.or_else(|| time::parse_timestamp(value));
            let time = time.filter(|it| it.year() > 0);
            Setting::Time(time.map_or("1899-12-30T00:00:00".into(), |it| it.to_string()))
        }
        Some(ty) if ty.is_number() => {
            let number = value
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|it| it.abs() < 1e28);
            let digits = number.map_or("0".into(), |it| it.to_string());
            let point = if digits.contains('.') { "" } else { ".0" };
            Setting::Number(digits + point)
        }
        Some(_) => value.into(),
    }
}
