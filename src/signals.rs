//! Signals that ask the program to end.

use std::io;

/// A request from outside that the program end.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    /// It was terminated, or its terminal was closed.
    Terminated,
    /// It was interrupted. While an outside editor runs, that is meant for the editor.
    Interrupted,
}

impl Ending {
    /// Starts listening. The future resolves on the first such signal from now on.
    #[cfg(unix)]
    pub fn listen(self) -> io::Result<impl Future<Output = ()>> {
        use futures_util::future::select_all;
        use tokio::signal::unix::{SignalKind as Kind, signal};
        let [one, other] = match self {
            Self::Terminated => [Kind::terminate(), Kind::hangup()],
            Self::Interrupted => [Kind::interrupt(), Kind::quit()],
        };
        let mut signals = [signal(one)?, signal(other)?];
        Ok(async move {
            select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
        })
    }

    /// Starts listening. The future resolves on the first such signal from now on.
    #[cfg(not(unix))]
    pub fn listen(self) -> io::Result<impl Future<Output = ()>> {
        Ok(async move {
            match self {
                Self::Terminated => std::future::pending().await,
                Self::Interrupted => drop(tokio::signal::ctrl_c().await),
            }
        })
    }
}
