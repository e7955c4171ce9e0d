//! Grids in NumPy's memory.

use std::ops::ControlFlow;

use numpy::prelude::*;
use numpy::{PyArrayDyn, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn, PyUntypedArray};
use pathsum::{Error, GridView, Solution, Solver, Workspace};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// Registering a borrow takes longer than copying this many cells.
const CELLS_WORTH_BORROWING: usize = 1 << 10;

pub type Views<'a> = Box<dyn Iterator<Item = Result<GridView<'a>, Error>> + Send + 'a>;

pub enum Held<'py, T: numpy::Element> {
    Copied(Vec<T>),
    Borrowed(PyReadonlyArrayDyn<'py, T>),
}

impl<'py, T: numpy::Element> Held<'py, T> {
    fn of(array: &Bound<'py, PyUntypedArray>) -> Option<Self> {
        let array = array.cast::<PyArrayDyn<T>>().ok()?;
        if array.len() < CELLS_WORTH_BORROWING {
            return array.to_vec().ok().map(Self::Copied);
        }
        array.try_readonly().ok().filter(|it| it.as_slice().is_ok()).map(Self::Borrowed)
    }

    fn as_slice(&self) -> &[T] {
        match self {
            Self::Copied(cells) => cells,
            Self::Borrowed(array) => array.as_slice().unwrap_or_default(),
        }
    }
}

macro_rules! cell_types {
    ($($variant:ident: $cell:ty = $kind:literal),*) => {
        /// The memory of an array that has no gaps.
        pub enum Cells<'py> {
            $($variant(Held<'py, $cell>)),*
        }

        #[derive(Clone, Copy)]
        pub enum Slice<'a> {
            $($variant(&'a [$cell])),*
        }

        impl<'py> Cells<'py> {
            /// `None` for gaps, another byte order or a type that is no cost.
            fn of(array: &Bound<'py, PyUntypedArray>) -> Option<Self> {
                let dtype = array.dtype();
                let (kind, bytes) = (dtype.kind(), dtype.itemsize());
                $(if (kind, bytes) == ($kind, size_of::<$cell>()) {
                    return Held::of(array).map(Self::$variant);
                })*
                None
            }

            pub fn slice(&self) -> Slice<'_> {
                match self {
                    $(Self::$variant(held) => Slice::$variant(held.as_slice())),*
                }
            }
        }

        impl<'a> Slice<'a> {
            pub fn solve_stack(
                self,
                workspace: &mut Workspace,
                solver: &Solver,
                shape: (usize, usize),
                take: &mut (dyn FnMut(Vec<Result<Solution, Error>>) -> ControlFlow<()> + Send),
            ) -> Result<(), Error> {
                match self {
                    $(Self::$variant(cells) => workspace.stream_stack(solver, cells, shape, take)),*
                }
            }

            #[inline]
            fn view(self, first: usize, shape: (usize, usize), strides: (isize, isize)) -> Result<GridView<'a>, Error> {
                match self {
                    $(Self::$variant(cells) => GridView::strided(cells, first, shape, strides)),*
                }
            }
        }
    };
}
// Python turns bools into bytes, since NumPy takes any byte but 0 for true, and Rust does not.
cell_types! {
    F64: f64 = b'f', F32: f32 = b'f', F16: half::f16 = b'f',
    I64: i64 = b'i', I32: i32 = b'i', I16: i16 = b'i', I8: i8 = b'i',
    U64: u64 = b'u', U32: u32 = b'u', U16: u16 = b'u', U8: u8 = b'u'
}

impl Cells<'_> {
    pub fn are_decimal(&self) -> bool {
        matches!(self, Self::F64(_) | Self::F32(_) | Self::F16(_))
    }
}

impl<'py> FromPyObject<'_, 'py> for Cells<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let cells = Self::of(&*array.cast::<PyUntypedArray>()?);
        cells.ok_or_else(|| PyTypeError::new_err("the array's memory cannot be read"))
    }
}

/// A plain array of two dimensions in rows, which needs no call into Python.
pub struct Matrix<'py> {
    pub cells: Cells<'py>,
    shape: (usize, usize),
}

impl<'py> Matrix<'py> {
    pub fn of(grid: &Bound<'py, PyAny>) -> Option<Self> {
        let array = grid.cast_exact::<PyUntypedArray>().ok().filter(|it| it.is_c_contiguous())?;
        let &[rows, cols] = array.shape() else { return None };
        Some(Self { cells: Cells::of(array)?, shape: (rows, cols) })
    }

    pub fn view(&self) -> Result<GridView<'_>, Error> {
        self.cells.slice().view(0, self.shape, (self.shape.1.cast_signed(), 1))
    }
}

/// See `PackedGrids` in `_grids.py`.
#[derive(FromPyObject)]
pub struct PackedGrids<'py> {
    pub cells: Cells<'py>,
    pub count: usize,
    pub shape: (usize, usize),
}

/// See `StridedGrids` in `_grids.py`.
#[derive(FromPyObject)]
pub struct StridedGrids<'py> {
    pub cells: Cells<'py>,
    firsts: PyReadonlyArray1<'py, usize>,
    shapes: PyReadonlyArray2<'py, usize>,
    strides: Option<(isize, isize)>,
    mask: Option<PyReadonlyArray1<'py, bool>>,
}

impl StridedGrids<'_> {
    pub fn count(&self) -> usize {
        self.firsts.len()
    }

    pub fn cell_count(&self) -> usize {
        let shapes = self.shapes.as_array();
        (0..self.count())
            .map(|index| shapes[[index, 0]] * shapes[[index, 1]])
            .fold(0, usize::saturating_add)
    }

    pub fn views(&self) -> PyResult<Views<'_>> {
        let (cells, shapes, strides) = (self.cells.slice(), self.shapes.as_array(), self.strides);
        let mut mask = self.mask.as_ref().map(|mask| mask.as_slice()).transpose()?;
        Ok(Box::new(self.firsts.as_slice()?.iter().enumerate().map(move |(index, &first)| {
            let (rows, cols) = (shapes[[index, 0]], shapes[[index, 1]]);
            let view =
                cells.view(first, (rows, cols), strides.unwrap_or((cols.cast_signed(), 1)))?;
            match &mut mask {
                Some(mask) => view.masked(mask.split_off(..rows * cols).unwrap_or_default()),
                None => Ok(view),
            }
        })))
    }
}
