//! The names of what must not travel in a link.

use crate::patterns::{regex, words};

const SECRETS: &str = "password passwd pwd passphrase passcode secret credential credentials token \
    apikey accesskey accountkey privatekey secretkey authorization connectionstring connstr connstring";
const HOSTS: &str = "host server smtp proxy datasource dsn";
const PEOPLE: &str = "user login author creator createdby mail";
/// What may follow without changing what is meant.
const TAILS: [&str; 6] = ["name", "address", "instance", "url", "ip", "id"];

/// Whether a variable, a setting or a column of this name may hold a password, a host or a person.
pub fn is_private(name: &str) -> bool {
    let is_telling = |word: &&str| {
        let mut listed = [SECRETS, HOSTS].into_iter().flat_map(str::split_whitespace);
        listed.any(|it| it.eq_ignore_ascii_case(word))
    };
    is_secret(name)
        || is_host(name)
        || ends_with_one(name, PEOPLE)
        || name.eq_ignore_ascii_case("uid")
        || words(name).iter().any(is_telling)
}

/// Whether it plainly holds a password or the like, as `password_expired` does not.
pub fn is_secret(name: &str) -> bool {
    ends_with_one(name, SECRETS)
        || words(name)
            .last()
            .is_some_and(|it| it.eq_ignore_ascii_case("pass"))
}

pub fn is_host(name: &str) -> bool {
    ends_with_one(name, HOSTS)
}

fn ends_with_one(name: &str, endings: &str) -> bool {
    let letters = name
        .to_lowercase()
        .replace(|c: char| !c.is_alphabetic(), "");
    let without_tail = TAILS.iter().find_map(|it| letters.strip_suffix(it));
    let mut endings = endings.split_whitespace();
    endings.any(|it| without_tail.unwrap_or(&letters).ends_with(it))
}

/// Whether the text has a connection string.
pub fn is_connection(text: &str) -> bool {
    let key = regex!(r"(?i)\b(data source|server|host|dsn|password|pwd|accountkey)\s*=.*;");
    text.contains(';') && text.contains('=') && key.is_match(text)
}
