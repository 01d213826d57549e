//! Which tables a piece of SQL expects, and which columns of them.

use std::collections::HashSet;

use super::tokens::{Token, tokens};

/// A table's name, in its parts.
pub type Path = Vec<String>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    Write,
    Create,
}

#[derive(Debug, Default)]
pub struct Usage {
    /// In the order of the text.
    pub tables: Vec<(Path, Access)>,
    /// Each column, with the tables that it may be in.
    pub columns: Vec<(String, Vec<Path>)>,
    /// Tables that are filled by position, with what fills them.
    pub filled: Vec<(Path, Output)>,
    pub sequences: Vec<Path>,
    /// That of the last query.
    pub output: Output,
    /// What `WITH` names.
    named: Vec<(String, Output)>,
}

/// What a query, or a table in one, offers.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// Empty for a column without a name.
    pub names: Vec<String>,
    /// The tables whose every column it has too.
    pub tables: Vec<Path>,
}

type Scope = Vec<(String, Output)>;

const STARTS: &str = "; select insert update delete merge truncate create drop alter declare exec \
    execute call if begin go use print dbcc set with";
const ENDS_FROM: &str =
    "where group order having on set limit union except intersect minus connect values";
/// Their first argument is a word of their own.
const TAKE_A_WORD: &str =
    "dateadd datediff datepart datename convert try_convert extract timestampdiff timestampadd";

impl Usage {
    pub fn of(sql: &str, quotes_names: bool) -> Usage {
        let mut usage = Usage::default();
        usage.output = usage.script(&tokens(sql, quotes_names), &Scope::new());
        usage
    }

    fn script(&mut self, tokens: &[Token], outer: &Scope) -> Output {
        let (mut output, mut filling, mut is_union) = (Output::default(), None, false);
        for block in blocks(tokens) {
            let (first, rest) = (&block[0], &block[1..]);
            match &*first.word() {
                "with" => self.with(rest, outer),
                "create" | "drop" | "alter" | "truncate" => self.definition(block),
                "select" | "insert" | "update" | "delete" | "merge" => {
                    let own = self.query(block, outer);
                    match (first.is("insert"), filling.take()) {
                        (true, _) => filling = self.insert(block),
                        (_, Some(table)) => self.filled.push((table, own)),
                        _ if !is_union && first.is("select") => output = own,
                        _ => {}
                    }
                }
                _ => {
                    for query in block.iter().filter_map(subquery) {
                        output = self.script(query, outer);
                    }
                }
            }
            is_union = block
                .last()
                .is_some_and(|it| it.is("union all except intersect minus"));
        }
        output
    }

    fn with(&mut self, tokens: &[Token], outer: &Scope) {
        for part in tokens.split(|it| it.is(",")) {
            let name = part
                .iter()
                .filter(|it| !it.is("recursive"))
                .find_map(Token::name);
            if let Some((name, query)) = name.zip(part.iter().find_map(subquery)) {
                // It may read itself.
                let at = self.named.len();
                self.named.push((name.to_lowercase(), Output::default()));
                self.named[at].1 = self.script(query, outer);
            }
        }
    }

    fn definition(&mut self, block: &[Token]) {
        let mut rest = block
            .iter()
            .skip_while(|it| !it.is("table view"))
            .peekable();
        let is_table = rest.peek().is_some() || block[0].is("truncate");
        let path = rest
            .find_map(Token::path)
            .or(block.get(1).and_then(Token::path));
        let is_guarded = block.iter().any(|it| it.is("exists"));
        let access = match block[0].is("create") {
            true => Access::Create,
            false => Access::Write,
        };
        if is_table && !(is_guarded && block[0].is("drop")) {
            self.tables
                .extend(path.filter(|it| is_own(it)).map(|it| (it.to_vec(), access)));
        }
    }

    /// Gives the table, if the next query fills it by position.
    fn insert(&mut self, block: &[Token]) -> Option<Path> {
        let at = block.iter().position(|it| it.path().is_some())?;
        let table = block[at].path().filter(|it| is_own(it))?.to_vec();
        match &block[at + 1..] {
            [] => return Some(table),
            [values, Token::Group(row), ..] if values.is("values") => {
                let names = row.split(|it| it.is(",")).map(|_| String::new()).collect();
                self.filled.push((
                    table,
                    Output {
                        names,
                        tables: Vec::new(),
                    },
                ));
            }
            _ => {}
        }
        None
    }

    fn query(&mut self, block: &[Token], outer: &Scope) -> Output {
        let (own, rest) = self.sources(block, outer);
        let list = rest
            .split(|it| it.is("from into"))
            .next()
            .unwrap_or_default();
        let mut output = Output::default();
        for item in list.get(1..).unwrap_or_default().split(|it| it.is(",")) {
            match item {
                [.., Token::Name(owner, _), dot, star] if dot.is(".") && star.is("*") => {
                    output.add(own.iter().filter(|(name, _)| same(name, owner.last())))
                }
                [.., star] if star.is("*") => output.add(own.iter()),
                _ => (output.names)
                    .push(item.last().and_then(Token::name).unwrap_or_default().into()),
            }
        }
        // Only ORDER BY and its neighbours can name a column of the result.
        let end = rest
            .iter()
            .position(|it| it.is("order having group"))
            .unwrap_or(rest.len());
        self.expression(&rest[..end], &own, outer, &[]);
        self.expression(&rest[end..], &own, outer, &output.names);
        output
    }

    /// The tables that a statement names, and what is left of it without them.
    fn sources(&mut self, block: &[Token], outer: &Scope) -> (Scope, Vec<Token>) {
        let (mut own, mut rest, mut is_in_from) = (Scope::new(), Vec::new(), false);
        let mut waiting = Vec::from_iter(block.iter().rev());
        let is_select = block[0].is("select");
        let (mut target, mut access) = (None, Access::Read);
        while let Some(token) = waiting.pop() {
            let is_first = rest.is_empty() || rest.len() == 1 && !is_select;
            let leads = token.is("from join apply")
                && !rest.last().is_some_and(|it: &Token| it.is("distinct"))
                || token.is("into")
                || is_first && token.is("update delete insert merge")
                || token.is("using") && block[0].is("merge delete")
                || token.is(",") && is_in_from;
            is_in_from = token.is("from") || is_in_from && (token.is("on") || !token.is(ENDS_FROM));
            rest.push(token.clone());
            if !leads {
                if let Some(names) = waiting.pop_if(|it| token.is("using") && it.inside().is_some())
                {
                    self.using(names.inside().unwrap_or_default(), &own);
                }
                continue;
            }
            // Brackets around joins change nothing here.
            while let Some(inner) = waiting
                .last()
                .and_then(|it| it.inside().filter(|_| subquery(it).is_none()))
            {
                waiting.pop();
                waiting.extend(inner.iter().rev());
            }
            let Some(source) = waiting.pop_if(|it| it.path().is_some() || it.inside().is_some())
            else {
                continue;
            };
            let is_call = !is_first
                && !token.is("into")
                && waiting.last().is_some_and(|it| it.inside().is_some());
            let name = source.name().unwrap_or_default().to_lowercase();
            let output = match (source.path(), subquery(source)) {
                (_, Some(query)) => self.script(query, &[&own[..], outer].concat()),
                (Some(path), _) => match self
                    .named
                    .iter()
                    .rfind(|(own, _)| *own == name && path.len() == 1)
                {
                    Some((_, output)) => output.clone(),
                    None if is_call || !is_own(path) => Output::default(),
                    None => {
                        match (token.is("into") && is_select, is_first && !is_select) {
                            (true, _) => (target, access) = (Some(path), Access::Create),
                            (_, true) => (target, access) = (Some(path), Access::Write),
                            _ => self.tables.push((path.to_vec(), Access::Read)),
                        }
                        Output {
                            names: Vec::new(),
                            tables: vec![path.to_vec()],
                        }
                    }
                },
                _ => Output::default(),
            };
            waiting.pop_if(|it| it.is("as"));
            let alias = waiting
                .pop_if(|it| it.path().is_some())
                .and_then(Token::name);
            if !(token.is("into") && is_select) {
                own.push((alias.map_or(name, str::to_lowercase), output));
            }
        }
        // `UPDATE o SET … FROM Orders o` names an alias first.
        match target {
            Some(path)
                if access == Access::Write
                    && own.iter().skip(1).any(|(name, _)| same(name, path.last())) =>
            {
                drop(own.remove(0))
            }
            Some(path) => self.tables.push((path.to_vec(), access)),
            None => {}
        }
        (own, rest)
    }

    /// The columns of a `USING` are in the table that is joined, and in just one before it.
    fn using(&mut self, names: &[Token], joined: &Scope) {
        let (earlier, last) = joined.split_at(joined.len().saturating_sub(1));
        for name in names.iter().filter_map(Token::name) {
            self.column(name, last.iter());
            self.column(name, earlier.iter());
        }
    }

    fn expression(&mut self, tokens: &[Token], own: &Scope, outer: &Scope, results: &[String]) {
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (at.checked_sub(1).map(|it| &tokens[it]), tokens.get(at + 1));
            let follows = |words: &str| before.is_some_and(|it| it.is(words));
            if let Some(query) = subquery(token) {
                self.script(query, &[&own[..], outer].concat());
            } else if let Some(inner) = token.inside() {
                match inner {
                    [Token::Text(name)] if follows("nextval") => self
                        .sequences
                        .push(name.split('.').map(String::from).collect()),
                    [_, rest @ ..] if follows(TAKE_A_WORD) => {
                        self.expression(rest, own, outer, results)
                    }
                    _ => self.expression(inner, own, outer, results),
                }
            } else if let Some([owner @ .., name]) = token.path() {
                let is_counted = at >= 2 && tokens[at - 2].is("top");
                let is_alias = follows("as end :: collate nulls fetch")
                    || !is_counted
                        && before.is_some_and(|it| {
                            it.path().is_some() || !matches!(it, Token::Name(..) | Token::Sign(_))
                        });
                let is_other = after
                    .is_some_and(|it| it.is(".") || matches!(it, Token::Group(_) | Token::Text(_)));
                if same("nextval", Some(name)) && !owner.is_empty() {
                    self.sequences.push(owner.to_vec());
                } else if follows("for") {
                    self.sequences.extend(token.path().map(<[_]>::to_vec));
                } else if !is_alias && !is_other && !token.is("next") {
                    match owner.last() {
                        None if results.iter().any(|it| same(it, Some(name))) => {}
                        None => self.column(name, own.iter()),
                        owner => self.column(
                            name,
                            own.iter()
                                .chain(outer)
                                .find(|it| same(&it.0, owner))
                                .into_iter(),
                        ),
                    }
                }
            }
        }
    }

    fn column<'a>(&mut self, name: &str, sources: impl Iterator<Item = &'a (String, Output)>) {
        let mut all = Output::default();
        all.add(sources);
        if !all.names.iter().any(|it| same(name, Some(it))) {
            self.columns.push((name.into(), all.tables));
        }
    }
}

impl Output {
    fn add<'a>(&mut self, sources: impl Iterator<Item = &'a (String, Output)>) {
        for (_, source) in sources {
            self.names.extend_from_slice(&source.names);
            self.tables.extend_from_slice(&source.tables);
        }
        // Queries that read one another twice over would double these at each step.
        let (mut names, mut tables) = (HashSet::new(), HashSet::new());
        self.names.retain(|it| names.insert(it.clone()));
        self.tables.retain(|it| tables.insert(it.clone()));
    }
}

/// The statements of a script, and each SELECT of a union. SQL Server needs no sign between them.
fn blocks(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut starts = vec![0];
    for (at, token) in tokens.iter().enumerate().skip(1) {
        let (first, before) = (&tokens[starts[starts.len() - 1]], &tokens[at - 1]);
        let next_is_group = tokens.get(at + 1).is_some_and(|it| it.inside().is_some());
        let goes_on = token.is("set") && first.is("update merge insert")
            || token.is("update delete insert") && before.is("then for do key on")
            || token.is("with") && (next_is_group || first.is("select"))
            || token.is("if") && (before.is("table view") || first.is("select") && next_is_group);
        starts.extend((token.is(STARTS) && !goes_on).then_some(at));
    }
    starts.push(tokens.len());
    let blocks = (1..starts.len()).map(move |at| &tokens[starts[at - 1]..starts[at]]);
    blocks.filter(|it| !it.is_empty())
}

fn subquery(token: &Token) -> Option<&[Token]> {
    let is_query = |first: &Token| first.is("select with") || subquery(first).is_some();
    token.inside().filter(|it| it.first().is_some_and(is_query))
}

/// Whether it is the user's table: no temporary one, nor the database's own.
fn is_own(path: &[String]) -> bool {
    let is_system = |part: &String| {
        let part = part.to_lowercase();
        ["sys", "information_schema", "dual", "sysobjects"].contains(&&*part)
            || ["#", "pg_", "user_tab"]
                .iter()
                .any(|it| part.starts_with(it))
    };
    !path.iter().any(is_system)
}

fn same(name: &str, other: Option<&String>) -> bool {
    other.is_some_and(|other| rowplay_model::names::same(name, other))
}
