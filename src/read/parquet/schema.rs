//! Which columns of a file are needed, and how they nest.

use parquet::basic::{ConvertedType, Repetition};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::Type;

use super::arrow_types::{ArrowField, ArrowSchema};
use super::frame::FrameLayout;
use super::tensor::Tensor;
use super::value::Meaning;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::read::options::ReadOptions;
use crate::read::text::json::{Role, Scope, after_key};

pub(super) enum Layout {
    Rows(RowLayout),
    Frame(FrameLayout),
}

pub(super) struct RowLayout {
    /// The needed leaves, by their numbers in the file. A node's number is its place in this list.
    pub leaves: Vec<usize>,
    /// What is given to the JSON reader.
    pub fields: Vec<Field>,
    pub grid: Option<GridLevels>,
    /// Set if all that stands beside a plain grid is an id of text, which then needs no JSON either.
    pub has_only_id: bool,
}

/// A list of lists of values, which is read without going through JSON.
#[derive(Clone, Copy)]
pub(super) struct GridLevels {
    pub leaf: usize,
    /// The definition levels of an empty grid and of an empty row. Below each is a null.
    pub grid: i16,
    pub row: i16,
    /// The rows and columns of a tensor, which is stored as one list.
    pub shape: Option<(usize, usize)>,
}

pub(super) struct Field {
    pub name: String,
    /// The name as JSON, and a colon.
    pub key: String,
    pub node: Node,
    pub is_span_of_time: bool,
}

/// A part of the schema. It is null where the definition level is below `defined`.
pub(super) enum Node {
    Leaf(usize),
    Struct { defined: i16, fields: Vec<Field> },
    List { defined: i16, repeats: i16, item: Box<Node> },
    Tensor { tensor: Tensor, storage: Box<Node> },
}

impl Layout {
    pub fn of(file: &FileMetaData, options: &ReadOptions) -> Result<Self> {
        let schema = file.schema_descr();
        let mut fields = fields_of(schema.root_schema(), (0, 0), &mut 0)?;
        let is_number = |leaf: usize| Meaning::is_number(&schema.column(leaf));
        let arrow = note(file, "ARROW:schema").map(ArrowSchema::decode).unwrap_or_default();
        add_arrow_types(&mut fields, arrow.fields(), &is_number);
        let scope = Scope::of_record(options);
        let may_hold_grid = |field: &Field| {
            let is_named = match &options.grid_key {
                Some(path) => after_key(path, field.name.as_bytes()).is_some(),
                None => matches!(
                    scope.role(field.name.as_bytes(), options),
                    Role::Grid | Role::Input(_)
                ),
            };
            is_named && !matches!(field.node, Node::Leaf(leaf) if is_number(leaf))
        };
        if !fields.iter().any(may_hold_grid) {
            if let Some(path) = &options.grid_key {
                let why = format!("{path} is no column of grids; {}", names(&fields));
                return Err(Error::bad_setting(ErrorKind::Input, "grid_key", why));
            }
            return FrameLayout::of(fields, file, &arrow, options).map(Self::Frame);
        }
        let (mut grid, all_names) = (None, names(&fields));
        prune(&mut fields, scope, options, &mut grid);
        let has_only_id = matches!(&fields[..], [Field { name, node: Node::Leaf(leaf), .. }]
            if matches!(scope.role(name.as_bytes(), options), Role::Id(_))
                && schema.column(*leaf).converted_type() == ConvertedType::UTF8)
            && grid.is_some()
            && options.keep.is_empty();
        let mut leaves = Vec::new();
        if let Some(grid) = &mut grid {
            leaves.push(std::mem::take(&mut grid.leaf));
        }
        fields.iter_mut().for_each(|field| field.node.renumber(&mut leaves));
        // With no column to hold it against, the number of rows would have to be believed.
        if leaves.is_empty() {
            let error = Error::input(format!("no column holds grids; {all_names}"));
            return Err(error.with_hint("name the path to them with `grid_key`"));
        }
        Ok(Self::Rows(RowLayout { leaves, fields, grid, has_only_id }))
    }

    pub fn leaves(&self) -> &[usize] {
        match self {
            Self::Rows(layout) => &layout.leaves,
            Self::Frame(layout) => &layout.leaves,
        }
    }
}

pub(super) fn note<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

fn add_arrow_types<'a>(
    fields: &mut [Field],
    arrow: impl Iterator<Item = ArrowField<'a>>,
    is_number: &dyn Fn(usize) -> bool,
) {
    for (field, arrow) in fields.iter_mut().zip(arrow) {
        if arrow.is_named(&field.name) {
            field.is_span_of_time = arrow.is_span_of_time();
            field.node.add_arrow_type(arrow, is_number);
        }
    }
}

fn names(fields: &[Field]) -> String {
    const MOST: usize = 8;
    let names: Vec<_> = fields.iter().take(MOST).map(|it| quoted(it.name.as_bytes())).collect();
    format!(
        "the columns are {}{}",
        names.join(", "),
        if fields.len() > MOST { ", ..." } else { "" }
    )
}

/// Leaves the fields that the JSON reader would look at, and takes the first plain grid out of them.
fn prune(
    fields: &mut Vec<Field>,
    scope: Scope<'_>,
    options: &ReadOptions,
    grid: &mut Option<GridLevels>,
) {
    fields.retain_mut(|Field { name, node, .. }| {
        let (name, is_top) = (name.as_bytes(), scope.is_record());
        if is_top && options.keep.iter().any(|path| after_key(path, name).is_some()) {
            return true;
        }
        match (scope.role(name, options), &mut *node) {
            (Role::Skip, _) => false,
            _ if options.has_cases() => true,
            (Role::Input(inner) | Role::Enter(inner), Node::Struct { fields, .. }) => {
                prune(fields, inner, options, grid);
                !fields.is_empty()
            }
            (Role::Grid | Role::Input(_), _) if grid.is_none() => {
                *grid = node.grid_levels();
                grid.is_none()
            }
            _ => true,
        }
    });
}

impl Node {
    fn add_arrow_type(&mut self, arrow: ArrowField<'_>, is_number: &dyn Fn(usize) -> bool) {
        if let Some(tensor) = Tensor::of(arrow, self).filter(|_| self.leaves().all(is_number)) {
            let storage = std::mem::replace(self, Self::Leaf(0)).into();
            *self = Self::Tensor { tensor, storage };
        }
        match (self, arrow.children().next()) {
            (Self::Struct { fields, .. }, _) => {
                add_arrow_types(fields, arrow.children(), is_number)
            }
            (Self::List { item, .. }, Some(child)) => item.add_arrow_type(child, is_number),
            _ => {}
        }
    }

    fn grid_levels(&self) -> Option<GridLevels> {
        if let Self::Tensor { tensor, storage } = self {
            let Self::List { defined: grid, .. } = **storage else { return None };
            let (leaf, shape) = (storage.leaves().start, Some(tensor.plain_shape()?));
            return Some(GridLevels { leaf, grid, row: grid, shape });
        }
        let Self::List { defined: grid, item, .. } = self else { return None };
        let Self::List { defined: row, item, .. } = &**item else { return None };
        let Self::Leaf(leaf) = **item else { return None };
        Some(GridLevels { leaf, grid: *grid, row: *row, shape: None })
    }

    /// Adds its leaves to `leaves`, and numbers them by their places there.
    pub fn renumber(&mut self, leaves: &mut Vec<usize>) {
        match self {
            Self::Leaf(leaf) => leaves.push(std::mem::replace(leaf, leaves.len())),
            Self::Struct { fields, .. } => {
                fields.iter_mut().for_each(|it| it.node.renumber(leaves))
            }
            Self::List { item, .. } | Self::Tensor { storage: item, .. } => item.renumber(leaves),
        }
    }

    /// Its leaves are numbered in a row.
    pub fn leaves(&self) -> std::ops::Range<usize> {
        match self {
            Self::Leaf(leaf) => *leaf..leaf + 1,
            Self::Struct { fields, .. } => {
                fields[0].node.leaves().start..fields[fields.len() - 1].node.leaves().end
            }
            Self::List { item, .. } | Self::Tensor { storage: item, .. } => item.leaves(),
        }
    }
}

/// A definition level and a repetition level.
type Levels = (i16, i16);

/// Leaves out the groups that have no leaf, since nothing is stored of them.
fn fields_of(group: &Type, levels: Levels, leaves: &mut usize) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    for field in group.get_fields() {
        if let Some(node) = node_of(field, levels, leaves)? {
            let key = format!("{}:", serde_json::Value::from(field.name()));
            fields.push(Field { name: field.name().into(), key, node, is_span_of_time: false });
        }
    }
    Ok(fields)
}

fn node_of(field: &Type, (defined, repeats): Levels, leaves: &mut usize) -> Result<Option<Node>> {
    match field.get_basic_info().repetition() {
        Repetition::REQUIRED => content_of(field, (defined, repeats), leaves),
        Repetition::OPTIONAL => content_of(field, (defined + 1, repeats), leaves),
        Repetition::REPEATED => {
            let item = content_of(field, (defined + 1, repeats + 1), leaves)?;
            Ok(item.map(|item| Node::List { defined, repeats: repeats + 1, item: item.into() }))
        }
    }
}

/// What a field holds, given the levels at which it is there.
fn content_of(field: &Type, levels: Levels, leaves: &mut usize) -> Result<Option<Node>> {
    if field.is_primitive() {
        *leaves += 1;
        return Ok(Some(Node::Leaf(*leaves - 1)));
    }
    let is_repeated = |field: &Type| field.get_basic_info().repetition() == Repetition::REPEATED;
    let (kind, (defined, repeats)) = (field.get_basic_info().converted_type(), levels);
    let repeated = match field.get_fields() {
        [only] if is_repeated(only) && matches!(kind, ConvertedType::LIST | ConvertedType::MAP) => {
            only
        }
        _ => {
            let fields = fields_of(field, levels, leaves)?;
            return Ok((!fields.is_empty()).then_some(Node::Struct { defined, fields }));
        }
    };
    // By the format's rules for older files, the repeated field may be the item, or only wrap it.
    let has_legacy_name = [String::from("array"), format!("{}_tuple", field.name())]
        .contains(&repeated.name().into());
    match if repeated.is_group() { repeated.get_fields() } else { &[] } {
        [item] if !is_repeated(item) && !has_legacy_name => {
            let item = node_of(item, (defined + 1, repeats + 1), leaves)?;
            Ok(item.map(|item| Node::List { defined, repeats: repeats + 1, item: item.into() }))
        }
        _ => node_of(repeated, levels, leaves),
    }
}
