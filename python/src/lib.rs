//! The native half of the Python package. `pathsum/_grids.py` has the half that needs NumPy's own
//! functions.
//!
//! | The caller gives | It becomes | Its cells are |
//! | --- | --- | --- |
//! | A plain 2-D array in C order | `Matrix` | Borrowed |
//! | A plain stack in C order | `PackedGrids` | Borrowed |
//! | Any other array, or an Arrow column | `StridedGrids`, made in Python | Borrowed |
//! | Nested lists | A `Grid` | Copied |

mod answers;
mod arrays;
mod errors;
mod keywords;
mod lists;
mod many;
mod one;
mod running;
mod scan;
mod sources;
mod warp;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::many::solve_all;
    #[pymodule_export]
    use crate::one::{Solution, solve};
    #[pymodule_export]
    use crate::running::forget_threads;
    #[pymodule_export]
    use crate::scan::Scan;
    #[pymodule_export]
    use crate::warp::{warp_matrix, warp_nearest, warp_pair};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, code_file: PathBuf, arguments: Vec<OsString>) -> u8 {
        py.detach(|| pathsum::internal::run_command(&code_file, arguments))
    }
}
