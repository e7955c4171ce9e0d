//! The instruction set that kernels run on, chosen once at run time.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use fearless_simd::Level;

pub(crate) const CACHE_LINE: usize = 64;

/// Numbers that start at a cache line. A vector that straddles two is much slower to store.
#[derive(Default)]
pub(crate) struct Aligned<T> {
    room: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// The numbers are then any that were there before, or zeros.
    pub fn set_len(&mut self, length: usize) {
        let padding = CACHE_LINE / size_of::<T>();
        self.room.reserve((padding + length).saturating_sub(self.room.len()));
        self.start = self.room.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        self.room.resize(self.start + length, T::default());
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.room[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.room[self.start..]
    }
}

/// The best level this CPU has, or a lower one named by `PATHSUM_SIMD`.
#[inline]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(forced) = tests::FORCED.get() {
        return forced;
    }
    CHOSEN.1
}

pub(crate) fn level_name() -> &'static str {
    CHOSEN.0
}

/// Asks for an item to be brought into the cache. Any index is harmless. Only x86-64 has a safe way to.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "see above"))]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn prefetch_line(sse2: Sse2, address: *const i8) {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
            }
        );
        prefetch_line(sse2, items.as_ptr().wrapping_add(index).cast());
    }
}

/// As `dispatch!`, for kernels that are slow to compile. SSE4.2 runs the code for SSE2, and AVX-512
/// that for AVX2 unless a constant says that the kernel gains from it.
macro_rules! dispatch_sparingly {
    ($gains_from_avx512:expr, $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        {
            use fearless_simd::Simd;
            let level = $crate::simd::level();
            if const { $gains_from_avx512 } && let Some($simd) = level.as_avx512() {
                $simd.vectorize(#[inline(always)] || $body)
            } else if let Some($simd) = level.as_avx2() {
                $simd.vectorize(#[inline(always)] || $body)
            } else {
                let $simd = level.as_sse2().expect("every x86-64 CPU has SSE2");
                $body
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
        }
    }};
}
pub(crate) use dispatch_sparingly;

static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
    let (levels, wanted) = (supported(), std::env::var("PATHSUM_SIMD").unwrap_or_default());
    levels.iter().copied().find(|(name, _)| *name == wanted).unwrap_or(levels[0])
});

/// Every level this CPU can run, best first.
fn supported() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let levels = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_avx512().map(|token| ("avx512", Level::Avx512(token))),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_avx2().map(|token| ("avx2", Level::Avx2(token))),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_sse4_2().map(|token| ("sse4.2", Level::Sse4_2(token))),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_sse2().map(|token| ("sse2", Level::Sse2(token))),
        #[cfg(target_arch = "aarch64")]
        best.as_neon().map(|token| ("neon", Level::Neon(token))),
        best.is_fallback().then_some(("none", best)),
    ];
    let levels: Vec<_> = levels.into_iter().flatten().collect();
    if levels.is_empty() { vec![("other", best)] } else { levels }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local! {
        pub(super) static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
    }

    /// What a new thread must run to take on this thread's level.
    pub(crate) fn same_level() -> impl Fn(usize) + Send + Sync {
        let level = FORCED.get();
        move |_| FORCED.set(level)
    }

    /// Runs `test` once at each level this CPU has, on this thread and in the pools it starts.
    pub(crate) fn at_every_level(mut test: impl FnMut(&str)) {
        for (name, level) in supported() {
            FORCED.set(Some(level));
            test(name);
        }
        FORCED.set(None);
    }

    #[test]
    fn a_pool_runs_at_the_level_that_was_forced() {
        at_every_level(|name| {
            let shown = || format!("{:?}", level());
            let pool = crate::pool::Pool::new(2);
            let wanted = shown();
            pool.on_every_thread(|| assert_eq!(shown(), wanted, "{name}"), || {}).unwrap();
        });
    }
}
