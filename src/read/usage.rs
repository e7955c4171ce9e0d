//! Which options had any input to apply to.

use serde::{Deserialize, Serialize};

use super::options::ReadOptions;
use crate::error::{Warning, quoted};

/// A set of the kinds of record that were read, and of the names to keep that they had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Usage(u64);

impl Usage {
    pub(super) const ROWS: Self = Self(1);
    pub(super) const TABLE: Self = Self(1 << 1);
    pub(super) const JSON: Self = Self(1 << 2);
    pub(super) const RASTER: Self = Self(1 << 3);
    pub(super) const ARRAY: Self = Self(1 << 4);
    /// A table's row or a JSON record that has an id.
    pub(super) const KEYED_ID: Self = Self(1 << 5);

    pub(super) const FRAME: Self = Self(1 << 6);
    /// A series that has an axis for its channels.
    pub(super) const CHANNELS: Self = Self(1 << 7);

    pub const fn kept(slot: usize) -> Self {
        Self(1 << (8 + slot))
    }

    #[inline]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// A warning for each option that was set in vain.
    pub fn unused(self, options: &ReadOptions) -> Vec<Warning> {
        const DELIMITED: Usage = Usage::ROWS.with(Usage::TABLE);
        const COLUMNS: Usage = Usage::ROWS.with(Usage::FRAME);
        const KEYED: Usage = Usage::TABLE.with(Usage::JSON);
        const TEXT: Usage = DELIMITED.with(KEYED).with(Usage::RASTER);
        let settings = [
            (options.skip_rows > Some(0), TEXT, "`skip_rows` is for text"),
            (options.encoding.is_some(), TEXT, "`encoding` is for text"),
            (options.delimiter.is_some(), DELIMITED, "`delimiter` is for delimited text"),
            (options.header == Some(true), DELIMITED, "`header=true` is for delimited text"),
            (options.header == Some(false), DELIMITED, "`header=false` is for delimited text"),
            (options.id_column.is_some(), DELIMITED, "`id_column` is for delimited text"),
            (
                options.has_numbered_header(),
                Self::ROWS,
                "`numbered_header=true` is for delimited rows",
            ),
            (
                options.row_labels == Some(true),
                COLUMNS,
                "`row_labels=true` is for delimited rows and data frames",
            ),
            (
                options.row_labels == Some(false),
                COLUMNS,
                "`row_labels=false` is for delimited rows and data frames",
            ),
            (options.totals == Some(true), COLUMNS, "`totals=true` is for delimited rows"),
            (
                options.totals == Some(false),
                COLUMNS,
                "`totals=false` is for delimited rows and data frames",
            ),
            (
                options.repeated_ids == Some(true),
                Self::ROWS,
                "`repeated_ids=true` is for delimited rows",
            ),
            (options.blank_lines.is_some(), Self::ROWS, "`blank_lines` is for delimited rows"),
            (
                options.decimal.is_some(),
                Self::ROWS.with(Self::RASTER),
                "`decimal` is for delimited rows and rasters",
            ),
            (
                options.channels.is_some(),
                Self::CHANNELS,
                "`channels` is for 3-D arrays, nested lists and `series=grids`",
            ),
            (options.grid_key.is_some(), KEYED, "`grid_key` is for JSON records"),
            (options.expected_key.is_some(), KEYED, "`expected_key` is for JSON records"),
            (options.id_key.is_some(), Self::KEYED_ID, "`id_key` is for records that have its key"),
        ];
        let in_vain = settings.into_iter().filter(|&(is_set, applies_to, _)| {
            is_set && self != Self::default() && self.0 & applies_to.0 == 0
        });
        let of_settings =
            in_vain.map(|(.., hint)| Warning::new("an option applied to no input", hint));
        let names = options.keep.iter().enumerate();
        let absent =
            names.filter(|&(slot, _)| self != Self::default() && self.0 & Self::kept(slot).0 == 0);
        let of_names = absent.map(|(_, name)| {
            let fact = format!("no record has {}", quoted(name.as_bytes()));
            Warning::new(fact, "check the name that was given to `keep`")
        });
        of_settings.chain(of_names).collect()
    }
}
