//! The work of `scan`: a batch on a thread of its own, and its outcomes as dicts.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use pathsum::internal::PathStyle;
use pathsum::{Batch, Cancel, Error, ReadOptions, Summary};
use pyo3::exceptions::PyRuntimeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString, PyTuple};

use crate::errors::{exception, keyword};
use crate::keywords::{Keyword, Keywords};

use crate::running::SIGNALS_EVERY;

const WAITING_OUTCOMES: usize = 256;

enum Message {
    /// As JSON.
    Record(String),
    End(Result<Summary, Error>),
}

/// An iterator over records. Dropping it stops the batch.
#[pyclass(frozen, module = "pathsum._native")]
pub struct Scan {
    messages: Mutex<Option<Receiver<Message>>>,
    remarks: Mutex<Vec<String>>,
    cancel: Cancel,
    process: u32,
}

#[pymethods]
impl Scan {
    #[new]
    fn new(
        inputs: Vec<PathBuf>,
        keep: Vec<String>,
        globs: Vec<String>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let mut batch = inputs.into_iter().fold(Batch::new(), Batch::path);
        batch = globs.iter().fold(batch, |batch, glob| batch.glob(glob));
        let mut reading = keep.iter().fold(ReadOptions::new(), |options, name| options.keep(name));
        let (mut keywords, mut path_as_moves) = (Keywords::default(), false);
        for (name, value) in options {
            let keyword = Keyword { name: name.cast::<PyString>()?.to_str()?, value: &value };
            let flag = keyword.name.replace('_', "-");
            match keyword.name {
                "all" => batch = batch.all(keyword.switch()?),
                "no_config" => batch = batch.ignore_config(keyword.switch()?),
                "strict" => batch = batch.strict(keyword.switch()?),
                "path" if value.is_instance_of::<PyString>() => {
                    path_as_moves = value.eq("moves")?;
                    if !path_as_moves && value.ne("cells")? {
                        return Err(keyword.refusal("True, False, 'cells' or 'moves'"));
                    }
                    keywords.solver = keywords.solver.route(true);
                }
                "cumulative" => {
                    return Err(keyword.refusal("left out, as a record has no place for it"));
                }
                _ if ReadOptions::flag_names().any(|known| known == flag) => {
                    reading = with_flag(reading, &flag, &value)?
                }
                _ => keywords = keywords.with("scan", keyword)?,
            }
        }
        // With no input, a batch only checks its settings.
        let check =
            Batch::new().read_options(reading.clone()).solver(keywords.solver.clone().threads(1));
        check.collect().map_err(exception)?;
        let cancel = Cancel::new();
        let batch = batch.read_options(reading).solver(keywords.solver.cancel_on(&cancel));
        let style = if path_as_moves { PathStyle::Moves } else { PathStyle::Cells };
        let (sender, messages) = mpsc::sync_channel(WAITING_OUTCOMES);
        thread::Builder::new().name("pathsum-scan".into()).spawn(move || {
            let end = batch.run(|outcome| {
                match sender.send(Message::Record(outcome.to_json(style, keyword))) {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                }
            });
            sender.send(Message::End(end)).unwrap_or(());
        })?;
        let (messages, remarks) = (Mutex::new(Some(messages)), Mutex::default());
        Ok(Self { messages, remarks, cancel, process: process::id() })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self.next_message(py)? {
            Message::Record(json) => py
                .import(intern!(py, "json"))?
                .call_method1(intern!(py, "loads"), (json,))
                .map(Some),
            Message::End(summary) => {
                *lock(&self.remarks) = remarks_on(&summary.map_err(exception)?);
                Ok(None)
            }
        }
    }

    /// What there is to say that belongs to no record, once they have all come.
    fn remarks(&self) -> Vec<String> {
        lock(&self.remarks).clone()
    }
}

impl Scan {
    fn next_message(&self, py: Python<'_>) -> PyResult<Message> {
        let receive = |wait| {
            lock(&self.messages)
                .as_ref()
                .map_or(Err(RecvTimeoutError::Disconnected), |it| it.recv_timeout(wait))
        };
        loop {
            if process::id() != self.process {
                return Err(PyRuntimeError::new_err(
                    "a scan cannot go on after a fork; start a new one",
                ));
            }
            py.check_signals()?;
            match receive(Duration::ZERO).or_else(|_| py.detach(|| receive(SIGNALS_EVERY))) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(_) => return Err(PyRuntimeError::new_err("the scan's thread ended early")),
            }
        }
    }
}

impl Drop for Scan {
    fn drop(&mut self) {
        self.cancel.cancel();
        // After a fork, the channel may be locked by a thread that is not there.
        if process::id() != self.process {
            mem::forget(lock(&self.messages).take());
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_flag(options: ReadOptions, flag: &str, value: &Bound<'_, PyAny>) -> PyResult<ReadOptions> {
    if value.is_none() {
        return Ok(options);
    }
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        return value
            .try_iter()?
            .try_fold(options, |options, item| with_flag(options, flag, &item?));
    }
    let text = value.str()?.to_string();
    let text = if value.is_instance_of::<PyBool>() { text.to_lowercase() } else { text };
    options.flag(flag, &text).map_err(|error| {
        let message = error.worded(&|setting| keyword(setting).replace('-', "_"));
        pyo3::exceptions::PyValueError::new_err(message)
    })
}

fn remarks_on(summary: &Summary) -> Vec<String> {
    let warnings = summary.warnings().map(|(source, warning)| {
        let words = warning.worded(&keyword);
        source.map_or(words.clone(), |source| format!("{source}: {words}"))
    });
    let mut remarks: Vec<_> = warnings.collect();
    if summary.grids() == 0 && remarks.is_empty() {
        remarks.push("no grid was found in the input".into());
    }
    remarks
}
