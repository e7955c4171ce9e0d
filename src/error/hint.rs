//! Advice that names settings, which each front end spells in its own way.

use std::borrow::Cow;
use std::fmt;

/// A setting of a [`Solver`](crate::Solver), [`ReadOptions`](crate::ReadOptions) or
/// [`Batch`](crate::Batch), named as its method is, and perhaps a value for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    name: &'static str,
    value: Option<&'static str>,
}

impl Setting {
    /// From `name` or `name=value`.
    pub(crate) fn new(text: &'static str) -> Self {
        match text.split_once('=') {
            Some((name, value)) => Self { name, value: Some(value) },
            None => Self { name: text, value: None },
        }
    }

    /// Such as `row_labels`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Such as `false`, `missing` or `four-way`.
    pub fn value(&self) -> Option<&'static str> {
        self.value
    }
}

/// `` `name` `` or `` `name = value` ``.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Some(value) => write!(f, "`{} = {value}`", self.name),
            None => write!(f, "`{}`", self.name),
        }
    }
}

/// What to do about an [`Error`](crate::Error) or a [`Warning`].
// It is static text with settings between backticks, so no input can pass for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hint(pub(crate) &'static str);

impl Hint {
    /// The advice as a phrase, with each setting spelled by `spell`.
    pub fn worded(&self, spell: &dyn Fn(Setting) -> String) -> String {
        let part = |(index, part): (usize, &'static str)| match index % 2 {
            0 => Cow::Borrowed(part),
            _ => spell(Setting::new(part)).into(),
        };
        self.0.split('`').enumerate().map(part).collect()
    }
}

/// A remark on a run that cannot change any cost, such as that a file is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    fact: Cow<'static, str>,
    hint: Option<Hint>,
}

impl Warning {
    pub(crate) fn new(fact: impl Into<Cow<'static, str>>, hint: &'static str) -> Self {
        Self { fact: fact.into(), hint: Some(Hint(hint)) }
    }

    pub(crate) fn without_hint(fact: impl Into<Cow<'static, str>>) -> Self {
        Self { fact: fact.into(), hint: None }
    }

    /// The remark, with each setting spelled by `spell`.
    #[doc(hidden)]
    pub fn worded(&self, spell: &dyn Fn(Setting) -> String) -> String {
        match self.hint {
            Some(hint) => format!("{}; {}", self.fact, hint.worded(spell)),
            None => self.fact.to_string(),
        }
    }

    pub(crate) fn into_error(self) -> super::Error {
        let error = super::Error::input(self.fact);
        self.hint.into_iter().fold(error, |error, hint| error.with_hint(hint.0))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&|setting| setting.to_string()))
    }
}
