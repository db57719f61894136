//! Shows `tracing` spans and events, if the environment asks for them.

use crate::{Error, Result};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::{layer, time};
use tracing_subscriber::layer::SubscriberExt;

/// Holds a filter such as `info` or `aclspv_passes=trace`.
const VARIABLE: &str = "ACLSPV_LOG";

pub fn start() -> Result {
    let Some(filter) = std::env::var(VARIABLE).ok().filter(|filter| !filter.is_empty()) else { return Ok(()) };
    let filter: Targets = filter.parse().map_err(|error| Error::usage(format!("{VARIABLE}: {error}")))?;
    let format = layer().with_writer(std::io::stderr).with_span_events(FmtSpan::CLOSE).with_timer(time::uptime());
    // A driver of the user's may have a subscriber of its own, which then stays.
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(format).with(filter));
    Ok(())
}
