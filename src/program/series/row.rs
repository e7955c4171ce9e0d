//! One record of `dtw`: a pair, or a series that is bad.

use super::Entry;
use crate::cost::Cost;
use crate::error::Error;
use crate::program::wording;
use crate::row::{Columns, Field, Fields, Kept, PathStyle, Row, Status, Value};
use crate::solve::Alignment;

pub(crate) struct PairRow<'a> {
    /// A bad series has no other beside it.
    pub a: Option<&'a Entry>,
    pub b: Option<&'a Entry>,
    pub result: Result<&'a Alignment, &'a Error>,
    message: Option<String>,
}

impl<'a> PairRow<'a> {
    pub fn new(
        a: Option<&'a Entry>,
        b: Option<&'a Entry>,
        result: Result<&'a Alignment, &'a Error>,
    ) -> Self {
        Self { a, b, result, message: result.err().map(wording::error) }
    }

    pub fn status(&self) -> Status {
        if self.result.is_ok() { Status::Ok } else { Status::Error }
    }

    /// The source and the line of an error. That of a pair is reported at its first series.
    fn place(&self) -> Option<(&'a str, Option<u64>)> {
        let (error, entry) = (self.result.err()?, self.a.or(self.b)?);
        Some((&entry.source, error.line().or(entry.line)))
    }

    /// An error as `solve` would report it, with the positions where the line does not tell them.
    pub fn as_error(&self) -> Option<Row<'a>> {
        let ((source, line), entry) = (self.place()?, self.a.or(self.b)?);
        let subject = match (self.a, self.b) {
            (Some(a), Some(b)) => format!("series {} against series {}: ", a.position, b.position),
            _ if line.is_none() => format!("series {}: ", entry.position),
            _ => String::new(),
        };
        let message = format!("{subject}{}", self.message.as_deref()?);
        let id = Some(std::borrow::Cow::Owned(crate::read::Id {
            text: format!("series {}", entry.position).into(),
            is_string: true,
        }));
        Some(Row {
            source: source.into(),
            line,
            id,
            message: Some(message.into()),
            ..Row::default()
        })
    }
}

impl Fields for PairRow<'_> {
    #[inline]
    fn get<'r>(&'r self, field: Field, columns: &'r Columns) -> Option<Value<'r>> {
        let found = self.result.ok();
        let route = |style| found?.route().filter(|_| columns.path == Some(style));
        Some(match field {
            Field::A => Value::Count(self.a?.position),
            Field::B => Value::Count(self.b?.position),
            Field::AId => Value::Given(self.a?.id.as_ref()?),
            Field::BId => Value::Given(self.b?.id.as_ref()?),
            Field::ALabel => Value::Given(self.a?.label.as_ref()?),
            Field::BLabel => Value::Given(self.b?.label.as_ref()?),
            Field::AMeta => Value::Kept(Kept::new(columns, self.a.map_or(&[], |it| &it.meta))),
            Field::BMeta => Value::Kept(Kept::new(columns, self.b.map_or(&[], |it| &it.meta))),
            Field::Status => Value::Word(self.status().name()),
            Field::Distance => Value::Cost(Some(Cost::Decimal(found?.distance()))),
            Field::BStart => Value::Count(*found?.stretch()?.start() as u64),
            Field::BEnd => Value::Count(*found?.stretch()?.end() as u64),
            Field::Source => Value::Text(self.place()?.0),
            Field::Line => Value::Count(self.place()?.1?),
            Field::Message => Value::Text(self.message.as_deref()?),
            Field::Path => Value::Cells(route(PathStyle::Cells)?),
            Field::Start => Value::Position(route(PathStyle::Moves)?.start()),
            Field::Moves => Value::Moves(route(PathStyle::Moves)?),
            _ => return None,
        })
    }
}
